package measure

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

// Flags are the options that every program of make bench accepts.
type Flags struct {
	Rows          *regexp.Regexp
	Rounds        int
	BatchDuration time.Duration
	Profile       string
}

// ParseFlags parses the command line.
func ParseFlags() Flags {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	f := Flags{Rows: regexp.MustCompile("")}
	flag.TextVar(f.Rows, "rows", f.Rows, "a regular `expression` that selects rows")
	flag.IntVar(&f.Rounds, "rounds", 61, "the maximum number of rounds per row")
	flag.DurationVar(&f.BatchDuration, "batch-duration", 20*time.Millisecond, "how long each implementation runs in a round")
	flag.StringVar(&f.Profile, "cpuprofile", "", "run only the Outguard implementations, and write their CPU profile to this `file`")
	flag.Parse()
	f.Rounds = max(f.Rounds, 1)
	return f
}

// RunBenchmarks parses the flags, measures the selected rows and prints their tables.
func RunBenchmarks(tables ...Table) {
	f := ParseFlags()
	var profiledRows []Row
	for _, table := range tables {
		rows := slices.DeleteFunc(table.Rows, func(r Row) bool { return !f.Rows.MatchString(r.Name) })
		if f.Profile != "" {
			profiledRows = append(profiledRows, rows...)
		} else if len(rows) > 0 {
			PrintHeading(table.Title)
			if err := CompareRows(os.Stdout, rows, f.Rounds, f.BatchDuration); err != nil {
				log.Fatal(err)
			}
		}
	}
	if len(profiledRows) > 0 {
		if err := writeCPUProfile(profiledRows, f); err != nil {
			log.Fatal(err)
		}
	}
}

// PrintHeading prints the heading above a table, with the Go version and the platform.
func PrintHeading(title string) {
	fmt.Printf("\n### %s\n\n%s, %s/%s, %d threads.\n\n", title, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
}

func writeCPUProfile(rows []Row, f Flags) error {
	file, err := os.Create(f.Profile)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	for i := range rows {
		rows[i].Baseline = rows[i].Actual
	}
	return CompareRows(io.Discard, rows, f.Rounds, f.BatchDuration)
}

// CompareRows measures the rows, and prints each as soon as it is complete.
func CompareRows(w io.Writer, rows []Row, maxRounds int, batchDuration time.Duration) error {
	WriteHeader(w, "Workload / baseline", "µs, Outguard / baseline", "Allocations", "CPU ratio (quartiles)", "Time ratio (quartiles)")
	for _, r := range rows {
		measurements, err := r.runRounds(maxRounds, batchDuration)
		if err != nil {
			return fmt.Errorf("%s: %w", r.Name, err)
		}
		actual, baseline := measurements[0], measurements[1]
		wallRatios, cpuRatios := actual.wallNanos.DivideBy(baseline.wallNanos), actual.cpuNanos.DivideBy(baseline.cpuNanos)
		WriteRow(w, r.Name, FormatPair(actual.wallNanos.GetMedian()/1e3, baseline.wallNanos.GetMedian()/1e3),
			fmt.Sprintf("%.0f / %.0f", actual.allocs.GetMedian(), baseline.allocs.GetMedian()),
			cpuRatios.FormatQuartiles(), wallRatios.FormatQuartiles())
	}
	return nil
}
