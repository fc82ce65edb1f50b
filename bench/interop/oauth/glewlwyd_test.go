package oauth_test

import (
	"compress/gzip"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/bench/interop/internal/server"
	"github.com/outguard-dev/outguard/wire"
)

const configTemplate = `port=%[1]s
bind_address="127.0.0.1"
external_url="http://127.0.0.1:%[1]s"
api_prefix="api"
login_url="login.html"
log_mode="console"
log_level="WARNING"
cookie_secure=0
admin_scope="g_admin"
profile_scope="g_profile"
user_module_path="%[2]s/lib/glewlwyd/user"
client_module_path="%[2]s/lib/glewlwyd/client"
user_auth_scheme_module_path="%[2]s/lib/glewlwyd/scheme"
plugin_module_path="%[2]s/lib/glewlwyd/plugin"
hash_algorithm="SHA512"
database={type="sqlite3"; path="%[3]s";};
`

// startGlewlwyd starts an OAuth 2 server with a new database and one client, whose tokens
// expire after lifetime. It returns the URL of its endpoints, and the client's credentials.
func startGlewlwyd(t *testing.T, lifetime time.Duration) (string, wire.OAuth2) {
	prefix := requireValue(filepath.Abs("../downloads/usr"))
	directory, address := t.TempDir(), server.FindFreeAddress(t)
	database, config := filepath.Join(directory, "glewlwyd.db"), filepath.Join(directory, "glewlwyd.conf")

	schema := requireValue(os.Open(prefix + "/share/doc/glewlwyd/database/init.sqlite3.sql.gz"))
	defer schema.Close()
	sqlite := exec.Command("sqlite3", "-cmd", "PRAGMA synchronous=OFF", database)
	sqlite.Stdin = requireValue(gzip.NewReader(schema))
	requireValue(sqlite.Output())
	_, port, _ := net.SplitHostPort(address)
	if err := os.WriteFile(config, fmt.Appendf(nil, configTemplate, port, prefix, database), 0o600); err != nil {
		t.Fatal(err)
	}
	server.StartProcess(t, address, prefix+"/bin/glewlwyd", "--config-file="+config)

	credentials := wire.OAuth2{ClientID: "outguard", ClientSecret: rand.Text(), Scopes: []string{"introspect"}}
	admin := &http.Client{Jar: requireValue(cookiejar.New(nil))}
	for _, request := range []struct{ path, body string }{
		{"auth/", `{"username":"admin","password":"password"}`}, // the account that the schema creates
		{"scope/", `{"name":"introspect","password_required":false,"scheme":{}}`},
		{"client/", fmt.Sprintf(`{"client_id":%q,"password":%q,"confidential":true,"enabled":true,"scope":["introspect"],
			"authorization_type":["client_credentials"],"token_endpoint_auth_method":["client_secret_basic"]}`, credentials.ClientID, credentials.ClientSecret)},
		{"mod/plugin/", fmt.Sprintf(`{"module":"oidc","name":"oauth","parameters":{
			"iss":"http://127.0.0.1","allow-non-oidc":true,"allowed-scope":["openid","introspect"],
			"jwt-type":"sha","jwt-key-size":"256","key":%q,"access-token-duration":%.0f,"refresh-token-duration":60,
			"auth-type-client-enabled":true,"auth-type-code-enabled":false,"auth-type-token-enabled":false,"auth-type-none-enabled":false,
			"auth-type-password-enabled":false,"auth-type-refresh-enabled":false,"introspection-revocation-allowed":true,
			"introspection-revocation-auth-scope":["introspect"]}}`, rand.Text()+rand.Text(), lifetime.Seconds())},
	} {
		response := requireValue(admin.Post("http://"+address+"/api/"+request.path, "application/json", strings.NewReader(request.body)))
		body := requireValue(io.ReadAll(response.Body))
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Fatalf("POST /api/%s: status %d: %s", request.path, response.StatusCode, body)
		}
	}
	return "http://" + address + "/api/oauth", credentials
}

func requireValue[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
