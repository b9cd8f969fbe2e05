package chain

import (
	"maps"
	"slices"

	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/soap"
	"github.com/weft/weft/internal/xml/xmltree"
)

// output is what one step of a parallel construct made of the message.
type output struct {
	soap.Message
	step step
}

// part is the body or a header block. A removed block has no node.
type part struct {
	node   *xmltree.Node
	digest digest
	// by is nil as long as no step has changed it.
	by step
}

// change takes one step's version of a part, unless another step has changed it otherwise.
func (p *part) change(to part, what string) error {
	if p.by == nil {
		*p = to
		return nil
	}
	if p.digest != to.digest {
		return fault.Backend("%s and %s run in parallel, and change %s differently", p.by, to.by, what)
	}
	return nil
}

// merge puts together the changes that parallel steps have made to the message that they
// were given. Two different changes to one part are a fault.
func merge(given soap.Message, outputs []output, meter xmltree.Meter) (soap.Message, error) {
	outputs = slices.DeleteFunc(outputs, func(o output) bool { return o.Message == given })
	switch len(outputs) {
	case 0:
		return given, nil
	case 1:
		return outputs[0].Message, nil
	}
	merged, err := mergeBodies(given, outputs, meter)
	if err != nil {
		return given, err
	}
	merged.Header, err = mergeHeaders(given, outputs, meter)
	return merged, err
}

func mergeBodies(given soap.Message, outputs []output, meter xmltree.Meter) (soap.Message, error) {
	original, err := digestOfBody(given, meter)
	if err != nil {
		return given, err
	}
	var body part
	merged := given
	for _, o := range outputs {
		digest, err := digestOfBody(o.Message, meter)
		if err != nil {
			return given, err
		}
		if digest == original {
			continue
		}
		if err := body.change(part{digest: digest, by: o.step}, "the body"); err != nil {
			return given, err
		}
		merged.Frame = merged.Frame.WithBodyOf(o.Frame)
		merged.Body = o.Body
	}
	return merged, nil
}

func mergeHeaders(given soap.Message, outputs []output, meter xmltree.Meter) (xmltree.Fragment, error) {
	original, err := blocksOf(output{Message: given}, meter)
	if err != nil {
		return xmltree.Fragment{}, err
	}
	// The original blocks keep their places, and new ones go after them.
	blocks := slices.Clone(original)
	for _, o := range outputs {
		returned, err := blocksOf(o, meter)
		if err != nil {
			return xmltree.Fragment{}, err
		}
		changed, added := compareBlocks(original, returned, o.step)
		for _, i := range slices.Sorted(maps.Keys(changed)) {
			if err := blocks[i].change(changed[i], "the header block "+original[i].node.Data); err != nil {
				return xmltree.Fragment{}, err
			}
		}
		blocks = append(blocks, added...)
	}

	var nodes []*xmltree.Node
	for _, block := range blocks {
		if block.node != nil {
			nodes = append(nodes, block.node)
		}
	}
	return xmltree.Of(nodes...), nil
}

func blocksOf(o output, meter xmltree.Meter) ([]part, error) {
	nodes, err := o.Header.Nodes(meter)
	if err != nil {
		return nil, err
	}
	var blocks []part
	for _, n := range nodes {
		if xmltree.IsElement(n) {
			blocks = append(blocks, part{node: n, digest: digestOf(nil, []*xmltree.Node{n}), by: o.step})
		}
	}
	return blocks, nil
}

// compareBlocks works out what a step has done to the header. An original block that it has
// not returned as it was, it has changed into the next new block of that name, or else
// removed. Changed is by the index of the original.
func compareBlocks(original, returned []part, by step) (changed map[int]part, added []part) {
	unmatched := map[digest][]int{}
	for i, block := range original {
		unmatched[block.digest] = append(unmatched[block.digest], i)
	}
	isKept := make([]bool, len(original))
	isAdded := make([]bool, len(returned))
	newByName := map[xmltree.Name][]int{}
	for i, block := range returned {
		if same := unmatched[block.digest]; len(same) > 0 {
			isKept[same[0]] = true
			unmatched[block.digest] = same[1:]
			continue
		}
		isAdded[i] = true
		newByName[block.name()] = append(newByName[block.name()], i)
	}

	changed = map[int]part{}
	for i, block := range original {
		if isKept[i] {
			continue
		}
		named := newByName[block.name()]
		if len(named) == 0 {
			changed[i] = part{by: by}
			continue
		}
		changed[i] = returned[named[0]]
		isAdded[named[0]] = false
		newByName[block.name()] = named[1:]
	}

	for i, block := range returned {
		if isAdded[i] {
			added = append(added, block)
		}
	}
	return changed, added
}

// name returns a block's, without its prefix.
func (p *part) name() xmltree.Name {
	return xmltree.Name{Local: p.node.Data, Namespace: p.node.NamespaceURI}
}
