<!-- Has wsimport give every operation its request's element, so that all are called alike. -->
<bindings xmlns="http://java.sun.com/xml/ns/jaxws"><enableWrapperStyle>false</enableWrapperStyle></bindings>
