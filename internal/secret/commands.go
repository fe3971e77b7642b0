package secret

import (
	"path"
	"slices"
	"strings"
)

// program describes the arguments in which one program takes a password. A flag whose name says so, such as
// --password, need not be listed.
type program struct {
	// subcommand, if set, must come before the flags for them to count, as in `docker login -p PASSWORD`.
	subcommand string
	// flags take the password as the next argument, or joined to them.
	flags []string
	// joinedFlags take the password only joined to them, as in `mysql -pPASSWORD`. Alone, they make the program ask.
	joinedFlags []string
	// userFlags are the flags whose value may be USER:PASSWORD or USER%PASSWORD.
	userFlags []string
	// cookieFlags take NAME=VALUE, or the name of a file.
	cookieFlags []string
	// lastFlag is the letter of a flag that makes the last argument the password, as in
	// `htpasswd -b FILE USER PASSWORD`.
	lastFlag string
	// takesLogin is set if an argument may be USER/PASSWORD@DATABASE.
	takesLogin bool
}

func programNamed(name string) (program, bool) {
	switch name {
	case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlsh", "mysqlcheck", "mariadb", "mariadb-dump",
		"7z", "7za", "rar", "unrar":
		return program{joinedFlags: []string{"-p"}}, true
	case "sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh",
		"cypher-shell", "mycli", "rabbitmqadmin", "twine", "useradd":
		return program{flags: []string{"-p"}}, true
	case "docker", "podman", "helm", "oc", "az", "cf", "skopeo", "buildah", "oras":
		return program{subcommand: "login", flags: []string{"-p"}}, true
	case "redis-cli", "valkey-cli", "keydb-cli", "redis-benchmark":
		return program{flags: []string{"-a", "--pass", "AUTH", "auth"}}, true
	case "sqlcmd", "bcp", "ipmitool", "zip", "unzip",
		"mosquitto_pub", "mosquitto_sub": //nolint:misspell // A program's name.
		return program{flags: []string{"-P"}}, true
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami":
		return program{flags: []string{"-w"}}, true
	case "security":
		return program{flags: []string{"-w", "-p"}}, true
	case "openssl":
		return program{flags: []string{"-k"}, userFlags: []string{"-pass", "-passin", "-passout"}}, true
	case "ssh-keygen":
		return program{flags: []string{"-N", "-P"}}, true
	case "curl":
		return program{userFlags: []string{"-u", "--user", "-U", "--proxy-user"}, cookieFlags: []string{"-b"}}, true
	case "http", "https", "xh":
		return program{userFlags: []string{"-a", "--auth"}}, true
	case "smbclient", "rpcclient", "lftp":
		return program{userFlags: []string{"-U", "--user", "-u"}}, true
	case "sqlplus", "sqlldr", "expdp", "impdp":
		return program{takesLogin: true}, true
	case "htpasswd":
		return program{lastFlag: "b"}, true
	}
	return program{}, false
}

// passwordAt returns the password in args[i], or "". The program's name is args[0].
func (p program) passwordAt(args []string, i int) string {
	value := func(flag string, mayBeNext bool) string {
		before := args[i-1]
		// Short flags may be combined, as in `curl -su USER:PASSWORD`.
		isShortFlags := len(before) <= 6 && strings.HasPrefix(before, "-") && all(before[1:], isLetter)
		isCombined := len(flag) == 2 && isShortFlags && strings.HasSuffix(before, flag[1:]) && len(p.userFlags) > 0
		if mayBeNext && (before == flag || isCombined) {
			return args[i]
		} else if len(flag) > 2 {
			flag += "="
		}
		if rest, ok := strings.CutPrefix(args[i], flag); ok {
			return rest
		}
		return ""
	}
	var candidates []string
	for _, flag := range p.flags {
		candidates = append(candidates, value(flag, true))
	}
	for _, flag := range p.joinedFlags {
		candidates = append(candidates, value(flag, false))
	}
	for _, flag := range p.userFlags {
		pair := strings.ReplaceAll(value(flag, true), "{env:", "${")
		if at := strings.IndexAny(pair, ":%,"); at >= 0 && !startsWithAny(pair, "env:", "file:", "fd:") {
			user, password := pair[:at], pair[at+1:]
			if password == "" && hasLongRun(user) { // an API key as the user name, as in `curl -u KEY:`
				password = user
			}
			candidates = append(candidates, password)
		}
	}
	for _, flag := range p.cookieFlags {
		if _, cookie, _ := strings.Cut(value(flag, true), "="); len(cookie) >= 8 {
			candidates = append(candidates, cookie)
		}
	}
	if p.lastFlag != "" && i == len(args)-1 && strings.HasPrefix(args[1], "-") &&
		strings.Contains(args[1], p.lastFlag) {
		candidates = append(candidates, args[i])
	}
	if login, _, _ := strings.Cut(args[i], "@"); p.takesLogin && strings.Index(login, "/") > 0 && !isPath(login) {
		candidates = append(candidates, login[strings.Index(login, "/")+1:])
	}
	if at := slices.IndexFunc(candidates, isLiteral); at >= 0 {
		return candidates[at]
	}
	return ""
}

// passwordsIn returns the password in each argument of a command, or "". The command may
// run another, as sudo and `docker exec` do.
func passwordsIn(args []string) []string {
	passwords := make([]string, len(args))
	var current program
	start := 0
	for i, arg := range args {
		if i > start && current.subcommand == "" {
			passwords[i] = current.passwordAt(args[start:], i-start)
		}
		next, isProgram := programNamed(path.Base(arg))
		isFlagValue := i > 0 && strings.HasPrefix(args[i-1], "-") && len(current.flags)+len(current.userFlags) > 0
		switch {
		case passwords[i] != "" && path.Base(args[start]) == "sshpass":
			current = program{} // the flags that follow are those of ssh
		case path.Base(args[start]) == "security" && strings.HasPrefix(arg, "find-"):
			current = program{} // these subcommands print a password, and take none
		case isProgram && !isFlagValue, arg == "ssh", arg == "scp":
			current, start = next, i
		case arg == current.subcommand:
			current.subcommand = ""
		}
	}
	return passwords
}

// argumentWithPassword is the name that ArgumentNames gives to an argument of which only a part is a password, such as
// -pPASSWORD or USER:PASSWORD.
const argumentWithPassword = "argument-with-password"

// ArgumentNames returns, for each argument of a command, the name to pass to Find with it. If the program is known to
// take a password there, the name tells Find so. Otherwise it is the flag before the argument, or "".
func ArgumentNames(args []string) []string {
	names := passwordsIn(args)
	for i, password := range names {
		switch {
		case password == args[i] && password != "":
			names[i] = "password"
		case password != "":
			names[i] = argumentWithPassword
		case i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "="):
			names[i] = args[i-1]
		}
	}
	return names
}
