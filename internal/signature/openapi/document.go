package openapi

// These mirror the objects of the OpenAPI specification, as far as they are used.
type (
	document struct {
		OpenAPI    string              `json:"openapi"`
		Info       info                `json:"info"`
		Servers    []server            `json:"servers"`
		Paths      map[string]pathItem `json:"paths"`
		Components components          `json:"components"`
	}
	info struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	}
	server struct {
		URL string `json:"url"`
	}
	components struct {
		Schemas map[string]*schema `json:"schemas"`
	}
	// pathItem is by method, in lower case.
	pathItem  map[string]*operation
	operation struct {
		ID          string              `json:"operationId"`
		Summary     string              `json:"summary"`
		Description string              `json:"description,omitempty"`
		Parameters  []parameter         `json:"parameters,omitempty"`
		Body        *body               `json:"requestBody,omitempty"`
		Responses   map[string]response `json:"responses"`
	}
	parameter struct {
		Name        string  `json:"name"`
		In          string  `json:"in"`
		Description string  `json:"description,omitempty"`
		Required    bool    `json:"required"`
		Schema      *schema `json:"schema"`
	}
	body struct {
		Required bool    `json:"required"`
		Content  content `json:"content"`
	}
	response struct {
		Description string            `json:"description"`
		Headers     map[string]header `json:"headers,omitempty"`
		Content     content           `json:"content,omitempty"`
	}
	header struct {
		Schema *schema `json:"schema"`
	}
	// content is by media type.
	content map[string]media
	media   struct {
		Schema *schema `json:"schema,omitempty"`
	}
)
