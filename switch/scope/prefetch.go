package scope

import (
	"path"
	"sync"

	"cinch/generations"
	"cinch/generations/content"
	"cinch/switch/ledger"
	"cinch/switch/live"
)

// Prefetch reads in the background what a plan will need. It starts with the ledger and the shared files. It scans the
// live directories only once the caller calls loaded, to say that the source is loaded: loading uses every core, and
// the build that follows only one. Read errors are ignored here; the plan reports them.
func (s *Scope) Prefetch() (loaded func()) {
	read, reader, resume := s.ledger, s.reader, make(chan struct{})
	go func() {
		l, err := read()
		if err != nil {
			return
		}
		var resolver live.Resolver
		for _, own := range l.Owners {
			for file, rules := range own.Documents {
				real, _ := resolver.Path(s.Site.Abs(file))
				_, _ = reader.Read(real, rules)
			}
		}
		<-resume
		for _, own := range l.Owners {
			s.checkTrees(own.Records, &resolver)
		}
	}()
	return sync.OnceFunc(func() { close(resume) })
}

// checkTrees fills the stat cache for the records' directories. It starts with the last record, because the plan
// starts with the first, and the two should not do the same work.
func (s *Scope) checkTrees(records []ledger.Record, resolver *live.Resolver) {
	var parent string
	var ahead *content.Ahead
	for i := len(records) - 1; i >= 0; i-- {
		if records[i].Kind != generations.Tree || i > 0 && records[i-1].Path == records[i].Path {
			continue
		}
		dir, name := path.Split(string(records[i].Path))
		if dir != parent {
			ahead.Close()
			parent, ahead = dir, s.Store.Cache.Ahead(resolver.Dir(s.Site.Abs(generations.Path(dir))).Path, nil)
		}
		ahead.Check(name, "")
	}
	ahead.Close()
}
