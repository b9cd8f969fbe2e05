package wsipl

import (
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// inclusion is one include of a task.
type inclusion struct {
	task *task
	at   *xmltree.Node
	// certain means that no condition, loop or handler stands around it.
	certain bool
}

// graph holds each task's inclusions.
type graph [][]inclusion

// plan refuses cycles, and works out which failures end the script at once.
func (c *compiler) plan(g graph) {
	tasks := c.script.tasks
	included := make([]bool, len(tasks))
	edges := make([][]int, len(tasks))
	for i, inclusions := range g {
		for _, in := range inclusions {
			if !slices.Contains(edges[i], in.task.index) {
				edges[i], tasks[i].includes = append(edges[i], in.task.index), append(tasks[i].includes, in.task)
			}
			included[in.task.index] = true
		}
	}
	order, cycle := dependencyOrder(edges)
	if cycle != nil {
		first := slices.IndexFunc(g[cycle[0]], func(in inclusion) bool { return in.task.index == cycle[1] })
		c.Errorf(g[cycle[0]][first].at, "tasks include each other in a cycle: %s", describeCycle(cycle, func(i int) string { return tasks[i].name }))
	}
	for _, i := range slices.Backward(order) {
		t := tasks[i]
		t.fatal = t.fatal || t == c.script.response || !included[i]
		for _, in := range g[i] {
			in.task.fatal = in.task.fatal || in.certain && t.fatal && t.handler == nil
		}
	}
}

// dependencyOrder puts each node after those that it needs. If that cannot be
// done it returns a cycle instead, with its first node repeated at its end.
func dependencyOrder(needs [][]int) (order, cycle []int) {
	var (
		path     []int
		entered  = make([]bool, len(needs))
		finished = make([]bool, len(needs))
		visit    func(int)
	)
	visit = func(i int) {
		if finished[i] || cycle != nil {
			return
		}
		if entered[i] {
			cycle = append(slices.Clone(path[slices.Index(path, i):]), i)
			return
		}
		entered[i], path = true, append(path, i)
		for _, needed := range needs[i] {
			visit(needed)
		}
		finished[i], path, order = true, path[:len(path)-1], append(order, i)
	}
	for i := range needs {
		visit(i)
	}
	if cycle != nil {
		return nil, cycle
	}
	return order, nil
}

func describeCycle(cycle []int, nameOf func(int) string) string {
	names := make([]string, len(cycle))
	for i, node := range cycle {
		names[i] = nameOf(node)
	}
	return strings.Join(names, " -> ")
}
