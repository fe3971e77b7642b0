package secret

import (
	"path"
	"slices"
	"strings"
)

// IsCredentialFile reports whether a file's name, such as .netrc or id_rsa, says that it holds credentials. It does not
// read the file.
func IsCredentialFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	extension := path.Ext(name)
	stem := strings.TrimPrefix(strings.TrimSuffix(name, extension), ".")
	switch extension {
	case ".example", ".sample", ".template", ".dist":
		return false
	case ".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".secret", ".secrets", ".token",
		".cookie", ".cookies", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
		".credentials", ".password":
		return true
	case ".sh", ".bash", ".zsh", ".fish", ".py", ".js", ".ts": // not scan_secrets.py, which is only a tool
		return stem == "secrets" || stem == "credentials"
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".conf", ".txt", ".jar", ".sqlite", ".pickle", ".pkl":
		for start, end := range runs(stem, isLetter) {
			if extension != "" && slices.Contains([]string{"cookies", "secrets", "credentials"}, stem[start:end]) {
				return true
			}
		}
		switch stem {
		case "secret", "secrets", "credentials", "creds", "cookie", "cookies", "cookiejar", "token", "password",
			"passwords", "api_key", "api-key", "apikey", "storage_state", "id_rsa",
			"id_ecdsa", "id_ed25519":
			return true
		}
	}
	return name == "auth.json" || strings.HasPrefix(name, ".env")
}
