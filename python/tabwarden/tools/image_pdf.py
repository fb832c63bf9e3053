"""Wraps a JPEG in a one-page PDF, for browsers that can't print to PDF."""

POINTS_PER_PIXEL = 0.75


def image_pdf(jpeg: bytes, width: int, height: int) -> bytes:
    across, down = width * POINTS_PER_PIXEL, height * POINTS_PER_PIXEL
    image = f"/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode"
    page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 {across} {down}]/Resources<</XObject<</I 4 0 R>>>>/Contents 5 0 R"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<<{page}>>".encode(),
        _stream(image, jpeg),
        _stream("", f"{across} 0 0 {down} 0 0 cm /I Do".encode()),
    ]
    body, index = b"%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    return body + f"{index}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def _stream(entries: str, content: bytes) -> bytes:
    return b"<<%b/Length %d>>\nstream\n%b\nendstream" % (entries.encode(), len(content), content)
