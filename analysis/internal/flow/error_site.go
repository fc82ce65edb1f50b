package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// ErrorSite is an error, and the block from which a function can inspect it.
type ErrorSite struct {
	Err   ssa.Value
	Block *ssa.BasicBlock
}

// ListErrorSites returns the sites of the error of c: the call itself and, if c is in a function literal,
// the code in the enclosing function that gets the error from a variable, a field or a channel.
func (p *Program) ListErrorSites(c *Call) []ErrorSite {
	err, fn := c.FindErrorResult(), c.Instr.Parent()
	if err == nil {
		return nil
	}
	sites := []ErrorSite{{err, c.Instr.Block()}}
	if fn.Parent() == nil || fn.Synthetic != "" || p.GetVerb(fn) != 0 {
		return sites
	}
	var firstLoad ssa.Instruction
	for instr := range FilterInstructions[ssa.Instruction](fn.Parent()) {
		v, ok := instr.(ssa.Value)
		if !ok || !IsError(v.Type()) {
			continue
		}
		if channel := findReceivedChannel(v); channel != nil && p.isSentTo(err, channel) {
			sites = append(sites, ErrorSite{v, instr.Block()})
		} else if load, ok := v.(*ssa.UnOp); ok && p.holdsOnly(load, err) && (firstLoad == nil || DominatesInstruction(load, firstLoad)) {
			firstLoad = load
		}
	}
	if firstLoad != nil {
		sites = append(sites, ErrorSite{err, firstLoad.Block()})
	}
	return sites
}

// holdsOnly reports whether err is the only error that is assigned to the variable that load reads.
func (p *Program) holdsOnly(load *ssa.UnOp, err ssa.Value) bool {
	stores := p.stores[p.getLocation(load.X)]
	return load.Op == token.MUL && len(stores) > 0 && !slices.ContainsFunc(stores, func(store *ssa.Store) bool { return store.Val != err })
}

// findReceivedChannel returns the channel from which v is received, or nil.
func findReceivedChannel(v ssa.Value) ssa.Value {
	if result, ok := v.(*ssa.Extract); ok {
		v = result.Tuple
		if selection, ok := v.(*ssa.Select); ok { // its results are the index, ok, and one value for each receive
			return getChannelOperations(selection, types.RecvOnly)[result.Index-2].Chan
		}
	}
	if receive, ok := v.(*ssa.UnOp); ok && receive.Op == token.ARROW {
		return receive.X
	}
	return nil
}

// isSentTo reports whether the function of err sends it to channel.
func (p *Program) isSentTo(err, channel ssa.Value) bool {
	locations := p.listChannelLocations(channel, 0)
	for send := range FilterInstructions[*ssa.Send](err.Parent()) {
		if p.IsSameError(send.X, err) && slices.ContainsFunc(p.listChannelLocations(send.Chan, 0), func(l any) bool { return slices.Contains(locations, l) }) {
			return true
		}
	}
	return false
}
