// Commands measures the outguard command: how each subcommand scales with its input,
// and the cost of generating and compiling a client, compared with other generators.
//
// Its optional argument is a directory of vendors' documents. It must run in its
// module's directory, and writes temporary files under commands/_work.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/outguard-dev/outguard/bench/internal/measure"
)

// bench is the state of one benchmark run.
type bench struct {
	measure.Flags
	workDir      string // a fixed path, so that the next run hits Go's build cache
	outguardPath string // the path of the outguard executable
}

func main() {
	vendors := flag.String("documents", "resend,figma,adyen,twilio,stripe", "comma-separated file name `prefixes` of the documents to use")
	b := bench{Flags: measure.ParseFlags()}
	if err := b.runBenchmarks(flag.Arg(0), strings.Split(*vendors, ",")); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) runBenchmarks(documentDir string, vendors []string) (err error) {
	if b.Profile != "" {
		return nil
	}
	if b.workDir, err = filepath.Abs("commands/_work"); err != nil {
		return err
	}
	if err := os.RemoveAll(b.workDir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.workDir)) }()
	// Stop git from treating the modules in b.workDir as ignored files of this repository.
	if err := os.Setenv("GIT_CEILING_DIRECTORIES", b.workDir); err != nil {
		return err
	}
	b.outguardPath = filepath.Join(b.workDir, "outguard")
	if _, _, err := runCommand("../..", "go", "build", "-o", b.outguardPath, "./cmd/outguard"); err != nil {
		return err
	}
	// On Linux a child's peak memory is at least that of this process, so the rows
	// that use little memory run before any large document is read.
	if err := b.measureScaling(); err != nil {
		return err
	}
	return b.compareGenerators(documentDir, vendors)
}
