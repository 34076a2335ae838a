// Percent-encoding (RFC 3986), as URIs and multipart file names use it.
#pragma once

// Decodes each %XX of `text` in place. "%00", and a '%' without two hexadecimal digits, stay as they are.
void percent_decode(char *text);
