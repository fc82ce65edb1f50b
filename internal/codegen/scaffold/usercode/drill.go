package usercode

import (
	"go/ast"
	"go/types"
	"regexp"
	"strconv"
	"strings"
)

// Drill is a guardtest.Calls literal in the adapter's tests.
type Drill struct {
	Port string // the type whose methods it calls, as written in its file

	file  *File
	calls *ast.CompositeLit
}

// FindDrills returns every Drill in the adapter's tests. guardtestPath is the import path of guardtest.
func (a *Adapter) FindDrills(guardtestPath string) []Drill {
	var drills []Drill
	for _, f := range a.Tests {
		for n := range ast.Preorder(f.syntax) {
			if calls, ok := n.(*ast.CompositeLit); ok {
				if generic, ok := calls.Type.(*ast.IndexExpr); ok && a.resolveSelector(f, generic.X, guardtestPath) == "Calls" {
					drills = append(drills, Drill{types.ExprString(generic.Index), f, calls})
				}
			}
		}
	}
	return drills
}

// AddEntries appends entries, each of which ends in a comma, to the literal.
func (d Drill) AddEntries(entries string) {
	f := d.file
	if n := len(d.calls.Elts); n > 0 && !f.isRemoved(f.getOffset(d.calls.Elts[n-1].Pos())) {
		if end := f.getOffset(d.calls.Elts[n-1].End()); !strings.HasPrefix(strings.TrimSpace(f.text[end:]), ",") {
			f.insertCode(end, ",")
		}
	}
	end := f.getOffset(d.calls.Rbrace)
	if !strings.HasSuffix(strings.TrimRight(f.text[:end], " \t"), "\n") {
		entries = "\n" + entries
	}
	f.insertCode(end, entries)
}

// RemoveExclusion removes the line that excludes method from the drill, if there is one.
func (d Drill) RemoveExclusion(method string) {
	for _, element := range d.calls.Elts {
		if entry, ok := element.(*ast.KeyValueExpr); ok && types.ExprString(entry.Key) == strconv.Quote(method) && types.ExprString(entry.Value) == "nil" {
			end := d.file.getOffset(entry.End())
			d.file.removeCode(d.file.getOffset(entry.Pos()), end+len(entryEndPattern.FindString(d.file.text[end:])))
		}
	}
}

var entryEndPattern = regexp.MustCompile(`^,( *(//.*)?\n)?`)

// AddProviderSetup adds statements to each test function that builds an adapter for a
// guardtest.Provider. formatSetup receives the name of that parameter.
func (a *Adapter) AddProviderSetup(guardtestPath string, formatSetup func(provider string) string) {
	for f, fn := range iterateDecls[*ast.FuncDecl](a.Tests) {
		params := fn.Type.Params.List
		if len(params) == 1 && len(params[0].Names) == 1 && fn.Body != nil && fn.Type.Results.NumFields() == 2 && a.resolveSelector(f, stripPointer(params[0].Type), guardtestPath) == "Provider" {
			f.insertCode(f.getOffset(fn.Body.Lbrace)+1, formatSetup(params[0].Names[0].Name))
		}
	}
}
