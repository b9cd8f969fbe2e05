// Package htmltree reads an HTML page as a browser does.
//
// [Parse] picks the page's charset by the rules of the HTML standard, and has
// golang.org/x/net/html build the tree. That parser has no memory limit, so size.go
// first estimates the tree's size, which is charged to the request. [Page.Fragment]
// gives the page as XML, for XPath and scripts. Start reading at Parse, in htmltree.go.
package htmltree
