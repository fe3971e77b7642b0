package disk

// Zone describes how a directory treats new files. Two directories with equal zones are on the same mount, and give a
// new file the same group and ACL. So creating a file in one and renaming it into the other has the same result as
// creating it in the other.
type Zone struct {
	device, mount uint64
	// group is the group of new files, or -1 if that is the group of the process that creates them.
	group int
	// acl is the part of the directory's ACL that new files inherit.
	acl string
}
