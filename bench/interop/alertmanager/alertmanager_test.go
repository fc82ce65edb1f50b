package alertmanager_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	api "github.com/outguard-dev/outguard/bench/interop/alertmanager/internal/alertmanagerapi"
	"github.com/outguard-dev/outguard/bench/interop/internal/server"
	"github.com/outguard-dev/outguard/fault"
)

// The receiver has no integration, so the server sends no notification.
const config = "route: {receiver: nobody, group_by: [team]}\nreceivers: [{name: nobody}]\n"

func startAlertmanager(t *testing.T) *api.Client {
	directory, address := t.TempDir(), server.FindFreeAddress(t)
	configPath := filepath.Join(directory, "alertmanager.yml")
	if err := os.WriteFile(configPath, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	prefix := requireValue(filepath.Abs("../downloads/usr"))
	server.StartProcess(t, address, prefix+"/bin/prometheus-alertmanager",
		"--config.file="+configPath, "--storage.path="+directory, "--web.listen-address="+address, "--cluster.listen-address=")
	return requireValue(api.New(outguard.Config{Defaults: outguard.Settings{BaseURL: "http://" + address + "/api/v2"}}, api.Credentials{}))
}

func requireValue[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func assertEqual(t *testing.T, actual, expected any) {
	t.Helper()
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %v, expected %v", actual, expected)
	}
}

// callRead calls a read that takes one argument.
func callRead[In, Out any](t *testing.T, c *api.Client, method func(outguard.ReadContext, In) (Out, error), in In) (Out, error) {
	return outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (Out, error) { return method(ctx, in) })
}

func postSilence(t *testing.T, c *api.Client, silence api.PostableSilence) (*api.PostSilencesResponse, error) {
	return outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (*api.PostSilencesResponse, error) { return c.PostSilences(ctx, silence) })
}

func TestEveryOperationWithState(t *testing.T) {
	c := startAlertmanager(t)
	assertEqual(t, requireValue(outguard.Read(t.Context(), c, c.GetStatus)).Cluster.Status, api.ClusterStatusStatusDisabled)
	assertEqual(t, requireValue(outguard.Read(t.Context(), c, c.GetReceivers)), []api.Receiver{{Name: "nobody"}})

	labels := map[string]string{"alertname": "Declines", "team": "payments & café"}
	requireValue(outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (bool, error) {
		return true, c.PostAlerts(ctx, []api.PostableAlert{{Labels: labels}, {Labels: map[string]string{"alertname": "Declines", "team": "search"}}})
	}))
	filter := []string{`alertname="Declines"`, `team="payments & café"`}
	alerts := requireValue(callRead(t, c, c.GetAlerts, api.GetAlertsParams{Filter: filter}))
	assertEqual(t, []any{len(alerts), alerts[0].Labels}, []any{1, labels})
	server.WaitUntil(t, "each team has a group", func() bool {
		return len(requireValue(callRead(t, c, c.GetAlertGroups, api.GetAlertGroupsParams{}))) == 2
	})

	endsAt := time.Now().Add(time.Hour).Truncate(time.Millisecond).In(time.FixedZone("", 19800))
	silence := api.PostableSilence{Matchers: []api.Matcher{{Name: "team", Value: labels["team"]}}, StartsAt: time.Now(), EndsAt: endsAt, CreatedBy: "test", Comment: "a release"}
	id := *requireValue(postSilence(t, c, silence)).SilenceID
	stored := requireValue(callRead(t, c, c.GetSilence, id))
	assertEqual(t, []any{stored.Status.State, stored.EndsAt.Equal(endsAt)}, []any{api.SilenceStatusStateActive, true})
	assertEqual(t, len(requireValue(callRead(t, c, c.GetSilences, api.GetSilencesParams{Filter: filter[1:]}))), 1)
	alerts = requireValue(callRead(t, c, c.GetAlerts, api.GetAlertsParams{Active: new(false)}))
	assertEqual(t, []any{len(alerts), alerts[0].Status.SilencedBy}, []any{1, []string{id}})

	requireValue(outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (bool, error) { return true, c.DeleteSilence(ctx, id) }))
	assertEqual(t, requireValue(callRead(t, c, c.GetSilence, id)).Status.State, api.SilenceStatusStateExpired)

	silence.EndsAt = silence.StartsAt.Add(-time.Hour)
	_, err := postSilence(t, c, silence)
	_, hasBody := outguard.ErrorBody[string](err)
	assertEqual(t, []any{fault.KindOf(err), fault.OutcomeOf(err), hasBody}, []any{fault.Domain, fault.NotApplied, true})
	_, err = callRead(t, c, c.GetSilence, "00000000-0000-4000-8000-000000000000")
	if statusErr, ok := errors.AsType[*outguard.StatusError](err); !ok || statusErr.Status != 404 {
		t.Errorf("actual %v, expected status 404", err)
	}
}
