// Puts the three replies under one root, for the stylesheet to merge.
async function gather(request) {
	const size = request.uri.slice(request.uri.lastIndexOf('/'));
	const calls = ['leeds', 'porto', 'turin'].map((depot) => request.subrequest('/depot/' + depot + size));
	const pieces = [Buffer.from('<all>')];
	(await Promise.all(calls)).forEach((reply) => pieces.push(reply.responseBuffer));
	pieces.push(Buffer.from('</all>'));
	request.headersOut['Content-Type'] = 'text/xml';
	request.return(200, Buffer.concat(pieces));
}

export default { gather };
