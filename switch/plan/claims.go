package plan

import (
	"slices"
	"strings"

	"cinch/generations"
	"cinch/internal/value"
	"cinch/switch/ledger"
)

// gatherClaims attaches claims to their places. A claim counts only if the generation has an entry for the claim's
// target and item, so that nothing is removed before its replacement is written.
func (p *Plan) gatherClaims() {
	claims := slices.Concat(p.own.Claims, p.Claims)
	if len(claims) == 0 {
		return
	}
	items := map[[2]string]bool{}
	for i := range p.Generation.Manifest.Entries {
		e := &p.Generation.Manifest.Entries[i]
		items[[2]string{e.Target, e.Item}], items[[2]string{e.Target}] = true, true
	}
	for i := range claims {
		c := &claims[i]
		// Skip a claim on text that a later claim on the same file contains, so that the text is removed only once.
		repeated := c.Kind == generations.Passage && slices.ContainsFunc(claims[i+1:], func(later ledger.Claim) bool {
			return later.Path == c.Path && strings.Contains(value.Text(later.Value), value.Text(c.Value))
		})
		if items[[2]string{c.Target, c.Item}] && !repeated {
			p.placeOf(&c.Entry, p.Site, c.Document).claim = c
		}
	}
}

// hasFreshClaim reports whether init or capture copied the place's content into the source, and no switch has dealt
// with the place since.
func (pl *place) hasFreshClaim() bool {
	return pl.claim != nil && pl.claim.Fresh && len(pl.records) == 0
}

// nextClaims returns the claims that the ledger keeps after the switch. If the switch replaces what a fresh claim
// describes, the claim stays: a rollback brings that content back, and the next switch may then replace it again. If
// the switch leaves the content as it is, the claim is dropped.
func (p *Plan) nextClaims() (claims []ledger.Claim) {
	for _, c := range p.own.Claims {
		if c.Fresh {
			if pl := p.placeAt(p.addressOf(&c.Entry)); pl != nil && pl.live != nil {
				if c.Fresh, c.Around = false, nil; !pl.action.Writes() {
					continue
				}
			}
		}
		claims = append(claims, c)
	}
	return claims
}

// claimed returns the content that init or capture copied from a place into the source, or nil.
func (pl *place) claimed(site generations.Site) *version {
	if pl.claim == nil {
		return nil
	}
	return &version{entry: &pl.claim.Entry, site: site, claimed: pl.claim.Files}
}

// claimedLink returns the claimed content if the place is a symlink whose target and files are still as init found
// them, and otherwise nil. Such a link is replaced with real files even if it leads to the wanted content.
func (pl *place) claimedLink(site generations.Site) *version {
	found, ok := pl.live.(*whole)
	if !ok || pl.claim == nil || pl.claim.Link == "" || found.found.Target != pl.claim.Link {
		return nil
	}
	if base := pl.claimed(site); found.compare(base, nil) == asBase {
		return base
	}
	return nil
}
