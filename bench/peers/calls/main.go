// Calls measures whole calls through the clients that outguard generates, against those of
// oapi-codegen and ogen, handwritten clients and stripe-go. The provider is a loopback server
// in this process. It must run in its module's directory.
//
// Outguard's client runs under a verb with the default policies, and oapi-codegen's
// under failsafe-go with the same policies. Ogen's has no policy and no telemetry.
package main

import "github.com/outguard-dev/outguard/bench/internal/measure"

//go:generate go -C ../../.. run ./cmd/outguard generate --spec bench/peers/calls/shop.openapi.yaml --out bench/peers/calls/internal/shopapi
//go:generate go tool oapi-codegen -config ../oapi-codegen.yaml -package oapi -o internal/oapi/client.go shop.openapi.yaml
//go:generate go tool ogen -config ../ogen.yaml -loglevel error -clean -package ogen -target internal/ogen shop.openapi.yaml

const (
	// The number of orders in a JSON body of that size.
	orders100KB = 320
	orders10MB  = 31_500

	eventCount   = 1000
	variantCount = 1000
)

// workload is one scenario and each client's implementation of it.
type workload struct {
	name               string
	actual, oapi, ogen client
	provider           provider
}

func main() {
	measure.RunBenchmarks(
		measure.Table{Title: "Generated clients", Rows: listGeneratorRows()},
		measure.Table{Title: "Pruned clients", Rows: listPrunedRows()},
		measure.Table{Title: "Stripe, with every property", Rows: listStripeRows()},
	)
}

func listGeneratorRows() (rows []measure.Row) {
	for _, w := range []workload{
		{"response of 100 KB", outguardList, oapiList, ogenList, newOrderPage(orders100KB)},
		{"response of 10 MB", outguardList, oapiList, ogenList, newOrderPage(orders10MB)},
		{"request of 100 KB", outguardImport, oapiImport, ogenImport, newOrderSink(orders100KB)},
		{"request of 10 MB", outguardImport, oapiImport, ogenImport, newOrderSink(orders10MB)},
		{"form", outguardCharge, oapiCharge, ogenCharge, newFormSink},
		{"multipart, 1 KB file", outguardUpload, oapiUpload, ogenUpload, newFileSink(1 << 10)},
		{"multipart, 1 MB file", outguardUpload, oapiUpload, ogenUpload, newFileSink(1 << 20)},
		{"1,000 unions, by discriminator", outguardMethods, oapiMethods, ogenMethods, newMethodList},
		// Oapi-codegen cannot distinguish these variants, and does not decode server-sent events.
		{"1,000 unions, by properties", outguardPayees, nil, ogenPayees, newPayeeList},
		{"1,000 events", outguardWatch, nil, ogenWatch, newEventStream},
	} {
		if w.oapi != nil {
			rows = append(rows, w.provider.newRow(w.name+" / oapi-codegen", w.actual, w.oapi))
		}
		rows = append(rows, w.provider.newRow(w.name+" / ogen", w.actual, w.ogen))
	}
	return rows
}
