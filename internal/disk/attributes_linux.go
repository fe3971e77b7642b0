package disk

import "golang.org/x/sys/unix"

const (
	errNoAttribute = unix.ENODATA
	defaultACL     = "system.posix_acl_default"
	nfsACL         = "system.nfs4_acl"
)

var aclNames = [...]string{"system.posix_acl_access", defaultACL, nfsACL}

// belongsToContent reports whether an attribute signs a file's bytes or grants them privileges.
// Such an attribute must not be copied to a file with other bytes.
func belongsToContent(name string) bool {
	return name == "security.capability" || name == "security.ima" || name == "security.evm"
}

// readUnlistedACL returns nil. It exists for macOS; on Linux, listxattr lists ACLs with the other attributes.
func readUnlistedACL(string) (Attributes, error) { return nil, nil }

// writeACL sets an ACL, or removes it if data is nil.
func writeACL(path, name string, data []byte) error {
	switch {
	case data != nil:
		return unix.Lsetxattr(path, name, data, 0)
	case name == nfsACL:
		return nil // every file on NFS 4 has an ACL, which follows the file's mode
	}
	return unix.Lremovexattr(path, name)
}
