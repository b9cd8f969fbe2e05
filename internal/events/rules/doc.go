// Package rules is the language of *.rules files, and its evaluator. A rule says what must
// follow an event, or what must hold when it happens. The evaluator judges a stream of events
// by the rules, and gives verdicts and calls for action to a [Sink]. docs/reference/rules.md describes
// the language, which follows "An Event-Based Model for Web Services Coordination".
//
// [Parse] reads a file into a syntax tree (scanner.go, parser.go) and compiles that into a
// [Space], which never changes (compile.go, plan.go). An [Evaluator] gives each statement a
// runner (runner.go), which holds a tree of operators (operators.go, pairing.go). What waits
// for a partner or for a time is kept in pools (pool.go). Time moves one instant at a time, and
// at each instant occurrences flow from the leaves of the tree up to the runner.
//
// The evaluator never reads a clock. It is a function of the events and times that it is given,
// so a live monitor, one that takes over from it and a replay all reach the same verdicts. It can
// also be told that events are missing (gaps.go), and then does not take their absence for a violation.
//
// Start reading at Parse in space.go for the language, and at [Evaluator.Advance] for evaluation.
package rules
