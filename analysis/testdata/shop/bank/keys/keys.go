package keys

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"
	"uuid"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type ids interface{ New() string }

type base struct{ sentCount int }

type Adapter struct {
	base
	api *bankapi.Client
	ids ids
	seq atomic.Int64
}

const constantKey = "charge"

var newID = helper.NewID

func sendNothing(outguard.KeyedContext) (int, error) { return 0, nil }

func (a *Adapter) UseInvalidKeys(ctx context.Context, cmd pay.Command) {
	outguard.Keyed(ctx, a.api, constantKey, sendNothing)                            // want `R-ERR-RETRY-3: the key is constant`
	outguard.Keyed(ctx, a.api, fmt.Sprintf("%s-%d", constantKey, 1), sendNothing)   // want `R-ERR-RETRY-3: the key is constant`
	helper.WriteKeyed(ctx, a.api, helper.HashParts(constantKey), sendNothing)       // want `R-ERR-RETRY-3: the key is constant`
	outguard.Keyed(ctx, a.api, rand.Text(), sendNothing)                            // want `R-ERR-RETRY-3: the key is regenerated on each call from rand.Text`
	outguard.Keyed(ctx, a.api, cmd.Key+time.Now().String(), sendNothing)            // want `R-ERR-RETRY-3: .* time.Now`
	helper.WriteKeyed(ctx, a.api, newID(), sendNothing)                             // want `R-ERR-RETRY-3: .* helper.NewID`
	outguard.Keyed(ctx, a.api, a.ids.New(), sendNothing)                            // want `R-ERR-RETRY-3: .* ids.New`
	outguard.Keyed(ctx, a.api, fmt.Sprint(a.seq.Add(1)), sendNothing)               // want `R-ERR-RETRY-3: the key is regenerated`
	outguard.Keyed(ctx, a.api, func() string { return rand.Text() }(), sendNothing) // want `R-ERR-RETRY-3`
	outguard.Keyed(ctx, a.api, uuid.New().String(), sendNothing)                    // want `R-ERR-RETRY-3: .* uuid.New`
	outguard.Keyed(ctx, a.api, fmt.Sprint(cmd.Key, uuid.NewV7()), sendNothing)      // want `R-ERR-RETRY-3: .* uuid.NewV7`
	a.sendCommand(ctx, pay.Command{Key: rand.Text()})                               // want `R-ERR-RETRY-3`
}

func (a *Adapter) UseCounterKey(ctx context.Context) {
	a.sentCount++
	outguard.Keyed(ctx, a.api, strconv.Itoa(a.sentCount), sendNothing) // want `R-ERR-RETRY-3: .* a counter`
}

func (a *Adapter) GenerateMissingKey(ctx context.Context, cmd pay.Command) {
	if cmd.Key == "" {
		cmd.Key = helper.NewID()
	}
	outguard.Keyed(ctx, a.api, cmd.Key, sendNothing) // want `R-ERR-RETRY-3: the key is regenerated`
}

func (a *Adapter) sendCommand(ctx context.Context, cmd pay.Command) {
	outguard.Keyed(ctx, a.api, cmd.Key, sendNothing)
}

func (a *Adapter) UseStableKeys(ctx context.Context, cmd pay.Command, store pay.Store) {
	outguard.Keyed(ctx, a.api, fmt.Sprintf("%s-%d", cmd.Order, cmd.Amount), sendNothing)
	helper.WriteKeyed(ctx, a.api, helper.HashParts(constantKey, cmd.Order), sendNothing)
	a.sendCommand(ctx, pay.Command{Key: cmd.Key, At: time.Now()})
	outguard.Keyed(ctx, a.api, uuid.MustParse(cmd.Key).String(), sendNothing)
	stored, _ := store.Next(ctx)
	a.sendCommand(ctx, stored)
}

func (a *Adapter) ChangeRequestBetweenAttempts(ctx context.Context, cmd pay.Command) {
	attempt := 0
	stableRequest := bankapi.NewCharge{Note: time.Now().String()}
	outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (any, error) {
		started := time.Now()
		attempt++
		a.api.CreateCharge(ctx, bankapi.NewCharge{Note: started.String()})      // want `R-ERR-RETRY-3: the keyed request changes between attempts because it uses time.Now`
		a.api.CreateCharge(ctx, bankapi.NewCharge{Note: strconv.Itoa(attempt)}) // want `R-ERR-RETRY-3: .* a counter`
		a.api.CreateCharge(ctx, newChargeWithID(cmd))                           // want `R-ERR-RETRY-3: .* helper.NewID`
		a.createCharge(ctx, cmd)                                                // want `R-ERR-RETRY-3`
		a.api.CreateCharge(ctx, bankapi.NewCharge{Amount: cmd.Amount})
		a.api.GetCharge(ctx, started.String())
		return a.api.CreateCharge(ctx, stableRequest)
	})
}

func newChargeWithID(cmd pay.Command) bankapi.NewCharge {
	return bankapi.NewCharge{Amount: cmd.Amount, Note: helper.NewID()}
}

func (a *Adapter) createCharge(ctx outguard.KeyedContext, cmd pay.Command) {
	a.api.CreateCharge(ctx, newChargeWithID(cmd))
}
