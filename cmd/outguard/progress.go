package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// startProgress shows task and the elapsed time on the terminal after one second, and
// clears the line when done is called. It prints nothing if stderr is a pipe or a file.
func startProgress(task string) (done func()) {
	if info, err := os.Stderr.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return func() {}
	}
	return showProgress(os.Stderr, task)
}

func showProgress(w io.Writer, task string) (done func()) {
	stop := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		start, tick, line := time.Now(), time.Tick(time.Second), ""
		for {
			select {
			case <-tick:
				line = fmt.Sprintf("%.70s... %ds", task, time.Since(start)/time.Second)
				fmt.Fprint(w, "\r", line)
			case <-stop:
				if line != "" {
					fmt.Fprint(w, "\r", strings.Repeat(" ", utf8.RuneCountInString(line)), "\r")
				}
				return
			}
		}
	})
	return func() {
		close(stop)
		wg.Wait()
	}
}
