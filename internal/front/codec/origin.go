package codec

import "net/http"

// IsCrossOrigin reports whether a browser has sent a request for a page of another site.
func IsCrossOrigin(r *http.Request) bool {
	// The library lets every GET pass.
	unsafe := *r
	unsafe.Method = http.MethodPost
	return new(http.CrossOriginProtection).Check(&unsafe) != nil
}
