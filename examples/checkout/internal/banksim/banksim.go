// Package banksim simulates the two banks on loopback. Each is a fake provider, which
// validates requests, deduplicates by key and injects faults. This package adds the
// behaviour that the documents do not describe: card declines and the ledger.
package banksim

import (
	"errors"
	"os"
)

// The credentials of the simulated banks.
const (
	sberUser           = "merchant"
	sberPassword       = "simulated-password"
	orbitToken         = "simulated-token"
	orbitWebhookSecret = "whsec_c2ltdWxhdGVkLXdlYmhvb2stc2VjcmV0"
)

// Banks are the running banks.
type Banks struct{ Sber, Orbit *Bank }

// Start starts both banks, and sets their URLs and credentials in this process's
// environment. It reads their documents from the source tree.
func Start() (Banks, error) {
	sber, sberErr := startBank("sber", newSber)
	orbit, orbitErr := startBank("orbit", newOrbit)
	b, err := Banks{sber, orbit}, errors.Join(sberErr, orbitErr)
	if err == nil {
		err = errors.Join(
			os.Setenv("SBER_URL", sber.GetURL()),
			os.Setenv("SBER_USER", sberUser),
			os.Setenv("SBER_PASSWORD", sberPassword),
			os.Setenv("ORBIT_URL", orbit.GetURL()),
			os.Setenv("ORBIT_TOKEN", orbitToken),
			os.Setenv("ORBIT_WEBHOOK_SECRET", orbitWebhookSecret),
		)
	}
	if err != nil {
		b.Close()
		return Banks{}, err
	}
	return b, nil
}

// Close stops both banks.
func (b Banks) Close() {
	for _, bank := range []*Bank{b.Sber, b.Orbit} {
		if bank != nil {
			_ = bank.fake.Close() // the caller cannot act on this error
		}
	}
}
