package chain

import (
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

// change takes one step's version of a part, unless another has changed it otherwise.
func (p *part) change(to part, what string) error {
	if p.by != nil && p.digest != to.digest {
		return fault.Backend("%s and %s run in parallel, and change %s differently", p.by, to.by, what)
	} else if p.by == nil {
		*p = to
	}
	return nil
}

func merge(given soap.Message, outputs []output, meter xmltree.Meter) (merged soap.Message, err error) {
	outputs = slices.DeleteFunc(outputs, func(o output) bool { return o.Message == given })
	if len(outputs) == 0 {
		return given, nil
	} else if len(outputs) == 1 {
		return outputs[0].Message, nil
	}
	if merged, err = mergeBodies(given, outputs, meter); err != nil {
		return given, err
	}
	original, err := blocksOf(output{Message: given}, meter)
	blocks := slices.Clone(original)
	for i := 0; i < len(outputs) && err == nil; i++ {
		blocks, err = mergeBlocks(blocks, original, outputs[i], meter)
	}
	var nodes []*xmltree.Node
	for _, block := range blocks {
		if block.node != nil {
			nodes = append(nodes, block.node)
		}
	}
	merged.Header = xmltree.Of(nodes...)
	return merged, err
}

func mergeBodies(given soap.Message, outputs []output, meter xmltree.Meter) (merged soap.Message, err error) {
	original, err := digestOfBody(given, meter)
	if err != nil {
		return given, err
	}
	var body part
	merged = given
	for _, o := range outputs {
		digest, err := digestOfBody(o.Message, meter)
		if err == nil && digest != original {
			merged, err = merged.WithBodyOf(o.Message), body.change(part{digest: digest, by: o.step}, "the body")
		}
		if err != nil {
			return given, err
		}
	}
	return merged, nil
}

func blocksOf(o output, meter xmltree.Meter) (blocks []part, err error) {
	nodes, err := o.Header.Nodes(meter)
	for _, n := range nodes {
		if xmltree.IsElement(n) {
			blocks = append(blocks, part{n, digestOf(nil, []*xmltree.Node{n}), o.step})
		}
	}
	return blocks, err
}

// mergeBlocks applies one output to the blocks, which start with the original ones. Those that
// it has not kept as they were, it has changed into the next block of their name, or removed.
func mergeBlocks(blocks, original []part, o output, meter xmltree.Meter) ([]part, error) {
	returned, err := blocksOf(o, meter)
	if err != nil {
		return nil, err
	}
	isOriginal, isKept := make([]bool, len(returned)), make([]bool, len(original))
	byDigest, byName := map[digest][]int{}, map[xmltree.Name][]int{}
	for i, block := range original {
		byDigest[block.digest] = append(byDigest[block.digest], i)
	}
	nameOf := func(p part) xmltree.Name { return xmltree.Name{Local: p.node.Data, Namespace: p.node.NamespaceURI} }
	for i, block := range returned {
		if same := byDigest[block.digest]; len(same) > 0 {
			isOriginal[i], isKept[same[0]], byDigest[block.digest] = true, true, same[1:]
		} else {
			byName[nameOf(block)] = append(byName[nameOf(block)], i)
		}
	}
	for i, block := range original {
		if isKept[i] {
			continue
		}
		to := part{by: o.step}
		if named := byName[nameOf(block)]; len(named) > 0 {
			to, isOriginal[named[0]], byName[nameOf(block)] = returned[named[0]], true, named[1:]
		}
		if err := blocks[i].change(to, "the header block "+block.node.Data); err != nil {
			return nil, err
		}
	}
	for i, block := range returned {
		if !isOriginal[i] {
			blocks = append(blocks, block)
		}
	}
	return blocks, nil
}
