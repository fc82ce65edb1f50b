package redislimit_test

import (
	"log"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/redislimit"
)

func ExampleNew() {
	cfg, err := outguard.LoadConfig("policies.yaml")
	if err != nil {
		log.Fatal(err)
	}
	client := redis.NewClient(&redis.Options{Addr: os.Getenv("REDIS_ADDRESS")})
	cfg.Defaults.RateLimit.Store = redislimit.New(client, "checkout:rate:")
}
