package service

// Signature describes a service. Input checks, the WSDL and the shape of JSON
// replies all come from it. Its slices are shared and must not be changed.
type Signature struct {
	Name string
	// Description says what the service is for, to a person or an assistant. It may be empty.
	Description string
	// Inputs are checked before a call. Inputs that are not listed pass unchecked.
	Inputs []Field
	// Outputs describe the reply. A reply may hold more than they list.
	Outputs []Field
	// Subtypes are as for a [Field], with the reply as a whole for its value.
	Subtypes []Subtype
	// HeaderBlocks are SOAP header blocks of the reply. A client that does not speak SOAP gets them after the outputs.
	HeaderBlocks []Field
	// Generic means that the inputs are undeclared, rather than none.
	Generic bool
	// Safe means that a call changes nothing, and so may be repeated or cached.
	Safe bool
	// Verbatim means that a request's contents are a message's body as it came, and
	// not a data element. The reply is that message as the service leaves it.
	Verbatim bool
	// Root names the element around an XML reply. Empty means "result".
	Root string
	// Bare means that the reply is one element, sent without a root around it.
	Bare bool
	// KeepsJSON means that undeclared values which came from JSON are written as they came.
	KeepsJSON bool
	// Statuses and ReplyHeaders are for descriptions, such as OpenAPI. Statuses are those that
	// replies and faults are known to have. With none under 400, a reply's is 200.
	Statuses     []int
	ReplyHeaders []string
	// ComputesStatus means that a reply may have any status from 200 to 399.
	ComputesStatus bool
}

// Field is an input, an output, or a part of an output.
type Field struct {
	Name string
	// Description says what the field means. It may be empty.
	Description string
	// Type is the type of the field's text. It is ignored when an output has
	// Fields, and is Document when an input has.
	Type Type
	// Repeated makes the field a list.
	Repeated bool
	// Inline marks the only field of its parent, so that JSON writes the parent
	// as this field's value: a list of lists, not a list of objects.
	Inline bool
	// Optional lets an input be left out.
	Optional bool
	// Nillable makes a null given for an input arrive as xsi:nil. Otherwise it counts as left out.
	Nillable bool
	// Base64 marks a String whose schema says that it holds bytes. It can be uploaded and
	// downloaded as a Binary can.
	Base64 bool
	// List marks a String that is words with spaces between them. An input can be given as a list of those.
	List bool
	// Default, unless empty, is the value of an optional input that is left out. For an
	// output, it is that of an empty element or an absent attribute.
	Default string
	// Options, unless empty, are the only values that an input may have.
	Options []string
	// Secret keeps an input's value out of logs, spans and faults.
	Secret bool
	// Fields are the child elements, the attributes (named "@name") and the text
	// beside attributes ("#text"). Fields of one record type share one slice, and
	// those of a recursive type lead back to it, so a walk must note where it has been.
	Fields []Field
	// Subtypes are those that a value may name by xsi:type, in place of the field's own. They are sorted by name.
	Subtypes []Subtype
}

// Subtype is a type that is derived from another. Its Field has the type's local name, and all of
// its Fields, the inherited ones too.
type Subtype struct {
	Field
	Namespace string
}

// Type is the type of a field. Apart from Binary, Document and DataSet, each is the XML Schema type
// of the same name.
type Type string

// The types of fields.
const (
	String   Type = "string"
	Int      Type = "int"
	Long     Type = "long"
	Decimal  Type = "decimal"
	Double   Type = "double"
	Boolean  Type = "boolean"
	Date     Type = "date"
	DateTime Type = "dateTime"
	// Binary is bytes in base64. Its element may have the attributes filename and content-type.
	Binary Type = "binary"
	// Document is any XML.
	Document Type = "document"
	// Any is text or XML whose values give their own types, by xsi:type.
	Any Type = "anyType"
	// DataSet is an output that is a .NET DataSet, which brings its own schema.
	DataSet Type = "dataSet"
)
