package wss

import (
	"crypto/rand"
	"slices"
	"time"

	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/xmltree"
)

// usualLifetime is that of a timestamp which only a WSDL has asked for.
const usualLifetime = 5 * time.Minute

// Outgoing is a message that is about to be sent.
type Outgoing struct {
	Frame        envelope.Frame
	Header, Body xmltree.Fragment
	// NeedsTimestamp means that the policy in its WSDL asks for one.
	NeedsTimestamp bool
}

// Secure returns the message's Envelope, with the timestamp and the signature that are asked for. They
// join any Security block that it has. The result must be written as it is.
func (p Policy) Secure(m Outgoing, meter xmltree.Meter) (xmltree.Fragment, error) {
	s := &securing{Outgoing: m, signer: p.Signer, meter: meter}
	if p.Timestamp != nil {
		s.lifetime = *p.Timestamp
	} else if m.NeedsTimestamp {
		s.lifetime = usualLifetime
	}
	// A receiver that has never needed the timestamp of its own WSDL must go on working without it.
	s.isMandatory = p.Timestamp != nil || p.Signer != nil
	if s.lifetime == 0 && s.signer == nil {
		return m.Frame.Wrap(m.Header, m.Body, meter)
	}
	return s.envelope()
}

// securing is one message that is being given its Security block. It keeps its first error.
type securing struct {
	Outgoing
	lifetime    time.Duration
	signer      *Signer
	isMandatory bool
	meter       xmltree.Meter

	// given are the parts of the Security blocks that the message had, and others are its other blocks.
	given, others []*xmltree.Node
	references    []digested
	err           error
}

func (s *securing) envelope() (xmltree.Fragment, error) {
	if err := s.splitHeader(); err != nil {
		return xmltree.Fragment{}, err
	}
	isTimestamp := func(n *xmltree.Node) bool { return is(n, wsu("Timestamp")) }
	if s.signer == nil && slices.ContainsFunc(s.given, isTimestamp) {
		return s.Frame.Wrap(s.Header, s.Body, s.meter) // its author may have signed that one
	}

	others := s.build(func(b *xmltree.Builder) {
		for _, block := range s.others {
			b.Append(s.signedIf(envelope.IsAddressing(block.NamespaceURI), block))
		}
	})
	body := s.body()
	security := s.securityBlock()
	header := s.build(func(b *xmltree.Builder) {
		b.Append(security)
		b.Append(others)
	})
	if s.err != nil {
		return xmltree.Fragment{}, s.err
	}
	return s.Frame.WrapElement(header, body, s.meter)
}

func (s *securing) splitHeader() error {
	blocks, err := s.Header.Nodes(s.meter)
	version := s.Frame.SentVersion()
	for _, block := range blocks {
		switch {
		case !xmltree.IsElement(block):
		case IsOwnBlock(block, version):
			s.given = slices.AppendSeq(s.given, xmltree.Elements(block))
			s.isMandatory = s.isMandatory || version.IsMandatory(block)
		default:
			s.others = append(s.others, block)
		}
	}
	return err
}

func (s *securing) build(fill func(*xmltree.Builder)) xmltree.Fragment {
	b := xmltree.NewBuilder(s.meter)
	fill(b)
	built, err := b.Fragment()
	s.fail(err)
	return built
}

func (s *securing) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// signable returns an element that start opens, with some content. If there is a signer, it gets an id, and is to be signed.
func (s *securing) signable(start func(*xmltree.Builder), content xmltree.Fragment) xmltree.Fragment {
	id := newID()
	element := s.build(func(b *xmltree.Builder) {
		start(b)
		if s.signer != nil {
			b.Attr(wsu("Id"), id)
		}
		b.Append(content)
		b.End()
	})
	if s.signer != nil {
		digest, err := digestOf(element, canonical, s.signer.hash)
		s.fail(err)
		s.references = append(s.references, digested{id: id, digest: digest})
	}
	return element
}

// newID is random, so that two like messages of the same moment do not pass for one that is repeated.
func newID() string { return "id-" + rand.Text() }

func (s *securing) signedIf(isWanted bool, n *xmltree.Node) xmltree.Fragment {
	if !isWanted || s.signer == nil {
		return xmltree.Of(n)
	}
	return s.signable(func(b *xmltree.Builder) { b.StartLike(n) }, xmltree.Inside(n))
}

func (s *securing) body() xmltree.Fragment { return s.signable(s.Frame.StartBody, s.Body) }

// securityBlock has its parts in the order of the strict layout, in which nothing refers to a later one.
func (s *securing) securityBlock() xmltree.Fragment {
	return s.build(func(b *xmltree.Builder) {
		b.Start(wsse("Security"))
		if s.isMandatory {
			b.Attr(s.Frame.SentVersion().Name("mustUnderstand"), "1")
		}
		if s.lifetime > 0 {
			b.Append(s.timestamp())
		}
		for _, part := range s.given {
			if s.signer == nil || !isOfSignature(part) {
				b.Append(s.signedIf(is(part, wsse("UsernameToken")), part))
			}
		}
		if s.signer != nil {
			s.addSignature(b)
		}
		b.End()
	})
}

func (s *securing) timestamp() xmltree.Fragment {
	const layout = "2006-01-02T15:04:05.000Z"
	now := time.Now().UTC()
	times := s.build(func(b *xmltree.Builder) {
		b.TextElement(wsu("Created"), now.Format(layout))
		b.TextElement(wsu("Expires"), now.Add(s.lifetime).Format(layout))
	})
	return s.signable(func(b *xmltree.Builder) { b.Start(wsu("Timestamp")) }, times)
}
