package wsipl

import (
	"bytes"
	"cmp"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"slices"
	"strings"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/request/fault"
	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/service"
)

// fileParam is what a param says of itself as a part of a multipart form.
type fileParam struct {
	// isBinary means that its value is base64, wherever that came from.
	isBinary bool
	// These replace the value's own, unless they are empty. Either makes a file even of text.
	name, contentType valueTemplate
	isLabelled        bool
}

func (c *compiler) fileParam(n *xmltree.Node) fileParam {
	name := optional(n, "filename")
	contentType := optional(n, "content-type")
	return fileParam{
		isBinary:    strings.EqualFold(optional(n, "type").Text, string(service.Binary)),
		name:        c.valueTemplate(name),
		contentType: c.valueTemplate(contentType),
		isLabelled:  name.Given() || contentType.Given(),
	}
}

func (c *compiler) checkFileParams(call *xmltree.Node, params []param) {
	isForm := strings.EqualFold(optional(call, "body").Text, "multipart")
	if !isForm && slices.ContainsFunc(params, func(p param) bool { return p.file.isLabelled }) {
		c.Errorf(call, `filename and content-type on a param need body="multipart"`)
	}
}

// addForm makes the params the parts of the request's body.
func (h *httpCall) addForm(f *frame, r *backend.Request) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := range h.params {
		p := &h.params[i]
		values, err := p.inputs(f)
		if err != nil {
			return err
		}
		for _, value := range slices.DeleteFunc(values, inputs.Input.IsNull) {
			if err := p.addPart(f, form, value); err != nil {
				return err
			}
		}
	}
	err := form.Close()
	r.Body = body.Bytes()
	r.Header.Set("Content-Type", form.FormDataContentType())
	return err
}

func (p *param) addPart(f *frame, form *multipart.Writer, value inputs.Input) (err error) {
	if value.IsDocument && !p.file.isBinary {
		value.Value = value.Content.String()
	}
	if err := f.run.budget.Spend(len(value.Value)); err != nil {
		return err
	}
	isBinary := p.file.isBinary || isFile(value)
	if !isBinary && !p.file.isLabelled {
		return form.WriteField(p.name, value.Value)
	}

	file, err := p.file.label(f, value.File())
	if err != nil {
		return err
	}
	data := []byte(value.Value)
	if isBinary {
		data, err = file.Bytes(f.run.budget)
	}
	if err != nil || value.IsDocument && isBinary {
		return fault.Or(err, fault.New(http.StatusInternalServerError, "the param %s is sent as a file, and is not base64", p.name))
	}
	part, err := form.CreatePart(textproto.MIMEHeader{
		// Servers take a part with no name of its own for a plain field.
		"Content-Disposition": {multipart.FileContentDisposition(p.name, cmp.Or(file.BaseName(), p.name))},
		"Content-Type":        {file.MediaType()},
	})
	if err != nil {
		return err
	}
	_, err = part.Write(data)
	return err
}

// isFile is true of a binary input, and of a backend's file.
func isFile(value inputs.Input) bool {
	n := value.Element
	return n != nil && (n.Data == types.BinaryElement || xmltree.NotesOf(n).Has(noteBinary) || value.File().IsLabelled())
}

func (p fileParam) label(f *frame, file types.File) (types.File, error) {
	name, nameErr := p.name.eval(f)
	contentType, typeErr := p.contentType.eval(f)
	file.Name = cmp.Or(name, file.Name)
	file.ContentType = cmp.Or(contentType, file.ContentType)
	return file, cmp.Or(nameErr, typeErr)
}
