package history_test

import (
	"fmt"
	"log"
	"strings"

	"example.com/squall/history"
)

func ExampleRead() {
	file, err := history.Read(strings.NewReader(`
{:process 0, :type :invoke, :f :cas, :value [1 2]}
{:process :nemesis, :type :info, :f :start}
{:process 0, :type :ok, :f :cas, :value [1.0 2]}`), history.EDN)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range file.History {
		fmt.Println(e.Process, e.Type, e.F, e.Value)
	}
	// Output:
	// 0 invoke cas [1,2]
	// 0 ok cas [1,2]
}
