package widl

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/weft/weft/internal/lang/page"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/xml/xmltree"
)

// prepared is an operation with its inputs put in place.
type prepared struct {
	*operation
	// url is the operation's own, or for a step that of the service before it.
	url *url.URL
	// header goes only to the origin of that URL, since it can hold credentials.
	header http.Header
	// entries are the fields of the query or the form.
	entries []page.Entry
	// previous is what the service before this one has found, or nil.
	previous *results
	options  page.Options
}

// prepare puts each input where its USAGE says.
func (op *operation) prepare(given inputs.List, previous *results, meter xmltree.Meter) (p *prepared, err error) {
	p = &prepared{operation: op, header: http.Header{}, previous: previous}
	p.options = page.Options{
		Charset:   op.charset,
		Delimiter: cmp.Or(op.output.delimiter, op.delimiter),
		AsBrowser: op.asBrowser,
		ForFile:   op.output.forFile,
	}
	if op.user != "" {
		carrier := http.Request{Header: p.header} // net/http writes this header only into a request
		carrier.SetBasicAuth(op.user, op.password)
	}

	for i := range op.inputs {
		switch in := &op.inputs[i]; in.usage {
		case usageDefault:
			err = p.addEntry(in, given, meter)
		case usageHeader:
			err = p.addHeader(in, given)
		}
		if err != nil {
			return nil, err
		}
	}

	if op.isStep() {
		p.inherit(previous.service)
		return p, nil
	}
	p.url, err = op.fillAddress(given)
	return p, err
}

// inherit gives a step what a browser would keep from one page to the next.
func (p *prepared) inherit(earlier *prepared) {
	p.url = earlier.url
	p.options.Charset = cmp.Or(p.options.Charset, earlier.options.Charset)
	header := earlier.header.Clone()
	maps.Copy(header, p.header)
	p.header = header
}

func (p *prepared) addHeader(in *input, given inputs.List) error {
	values, err := in.written(given)
	for _, value := range values {
		if !httpguts.ValidHeaderFieldValue(value) {
			return fault.Input("the input %s holds a line break or control character", in.Name)
		}
		p.header.Add(in.formName, value)
	}
	return err
}

// addEntry adds nothing for an input that is left out, so that its field stays as the page has it.
func (p *prepared) addEntry(in *input, given inputs.List, meter xmltree.Meter) error {
	entry, err := in.entry(given, meter)
	if err != nil || len(entry.Values)+len(entry.Files) == 0 {
		return err
	}

	// Several variables may fill one name, as with a group of boxes.
	same := slices.IndexFunc(p.entries, func(other page.Entry) bool { return other.Name == entry.Name })
	if same < 0 || p.form == nil {
		p.entries = append(p.entries, entry)
		return nil
	}
	earlier := &p.entries[same]
	earlier.Values = slices.Concat(earlier.Values, entry.Values)
	earlier.Files = append(earlier.Files, entry.Files...)
	earlier.IsBoolean = earlier.IsBoolean && entry.IsBoolean
	return nil
}

// submissionTo returns the request of a service that has no FORM.
func (p *prepared) submissionTo(u *url.URL) *page.Submission {
	s := &page.Submission{Method: p.method, URL: u, Charset: p.options.Charset, AsBrowser: p.asBrowser}
	for _, entry := range p.entries {
		s.Add(entry)
	}
	return s
}
