// Benchmark is the Go side of benchmark.py. It reads a model, a context and targets, and then for each line
// of its input predicts them with the Go API and prints the seconds that took.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

func main() {
	model, errModel := heed.Load(os.Args[1])
	seen, errSeen := table.Read(os.Args[2])
	at, errAt := table.Read(os.Args[3])
	if err := errors.Join(errModel, errSeen, errAt); err != nil {
		log.Fatal(err)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		start := time.Now()
		if _, _, err := model.Predict(context.Background(), seen, at, heed.PredictOptions{}); err != nil {
			log.Fatal(err)
		}
		fmt.Println(time.Since(start).Seconds())
	}
}
