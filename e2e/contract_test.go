package e2e

// implementing returns a script for an operation.
func implementing(operation, body string) string {
	return `<w:script xmlns:w="http://www.csis.hku.hk/~wsipl" implements="` + operation + `">` + body + `</w:script>`
}
