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

// graph holds each task's inclusions, by the task's index.
type graph [][]inclusion

// plan tells each task which others to wait for, refuses cycles, and works out which
// failures end the script at once.
func (c *compiler) plan(g graph) {
	tasks := c.script.tasks
	included := make([]bool, len(tasks))
	needs := make([][]int, len(tasks))
	for i, inclusions := range g {
		for _, in := range inclusions {
			included[in.task.index] = true
			if !slices.Contains(needs[i], in.task.index) {
				needs[i] = append(needs[i], in.task.index)
				tasks[i].includes = append(tasks[i].includes, in.task)
			}
		}
	}
	order, cycle := dependencyOrder(needs)
	if cycle != nil {
		c.reportTaskCycle(g, cycle)
	}

	// Backwards, so that a task is decided after all those that include it.
	for _, i := range slices.Backward(order) {
		t := tasks[i]
		if t == c.script.response || !included[i] {
			t.fatal = true // no other task could catch its failure
		}
		if !t.fatal || t.handler != nil {
			continue
		}
		for _, in := range g[i] {
			if in.certain {
				in.task.fatal = true
			}
		}
	}
}

// reportTaskCycle points at the include that leads from the cycle's first task to its second.
func (c *compiler) reportTaskCycle(g graph, cycle []int) {
	inclusions := g[cycle[0]]
	first := slices.IndexFunc(inclusions, func(in inclusion) bool { return in.task.index == cycle[1] })
	names := describeCycle(cycle, func(i int) string { return c.script.tasks[i].name })
	c.Errorf(inclusions[first].at, "tasks include each other in a cycle: %s", names)
}

// dependencyOrder puts each node after those that it needs. If that cannot be
// done it returns a cycle instead, with its first node repeated at its end.
func dependencyOrder(needs [][]int) (order, cycle []int) {
	var (
		path     []int // the nodes that are entered and not finished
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
		entered[i] = true
		path = append(path, i)
		for _, needed := range needs[i] {
			visit(needed)
		}
		path = path[:len(path)-1]
		finished[i] = true
		order = append(order, i)
	}
	for i := range needs {
		visit(i)
	}
	if cycle != nil {
		return nil, cycle
	}
	return order, nil
}

// describeCycle writes a cycle as "a -> b -> a".
func describeCycle(cycle []int, nameOf func(int) string) string {
	names := make([]string, len(cycle))
	for i, node := range cycle {
		names[i] = nameOf(node)
	}
	return strings.Join(names, " -> ")
}
