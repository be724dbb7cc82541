// Flux's server-side apply library as a peer of the benchmark. Each line of standard input names a
// file of manifests; each line of output is the seconds that reading and applying them took.
package main

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	kubeconfig := flag.String("cluster", "", "a kubeconfig file")
	concurrency := flag.Int("concurrency", 1, "requests at one time")
	flag.Parse()

	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	check(err)
	config.QPS = -1
	cluster, err := client.New(config, client.Options{})
	check(err)
	manager := ssa.NewResourceManager(cluster, nil, ssa.Owner{Field: "bench", Group: "example.com"})
	manager.SetConcurrency(*concurrency)

	for files := bufio.NewScanner(os.Stdin); files.Scan(); {
		text, err := os.ReadFile(files.Text())
		check(err)
		start := time.Now()
		objects, err := utils.ReadObjects(bytes.NewReader(text))
		check(err)
		_, err = manager.ApplyAll(context.Background(), objects, ssa.DefaultApplyOptions())
		check(err)
		fmt.Println(time.Since(start).Seconds())
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
