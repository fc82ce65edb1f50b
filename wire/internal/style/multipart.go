package style

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// Multipart is a multipart body whose files have not been read.
type Multipart struct {
	parts    []part
	Boundary string
}

type part struct {
	header string
	text   string
	file   io.Reader
}

// NewMultipart converts the properties of the object n to parts.
//
// The boundary is a hash of everything except the file contents, so it is the same in every
// attempt and cannot occur in a text part. Files are checked for it while they are read.
func NewMultipart(n *codec.Node, getEncoding func(property string) plan.Encoding) (*Multipart, error) {
	if err := checkForm(n, getEncoding); err != nil {
		return nil, err
	}
	m := new(Multipart)
	for i := range n.Children {
		property := &n.Children[i]
		if err := m.addProperty(property, getEncoding(property.Name)); err != nil {
			return nil, wrapPropertyError(property, err)
		}
	}
	hashInput := make([]byte, 0, 512)
	for _, p := range m.parts {
		hashInput = strconv.AppendInt(append(hashInput, p.header...), int64(len(p.text)), 10)
		hashInput = append(append(hashInput, ':'), p.text...)
	}
	digest := sha256.Sum256(hashInput)
	m.Boundary = hex.EncodeToString(digest[:20])
	return m, nil
}

func (m *Multipart) addProperty(n *codec.Node, enc plan.Encoding) error {
	isFile := func(n *codec.Node) bool { return n.Kind == codec.File }
	items := []codec.Node{*n}
	if n.Kind == codec.Array {
		items = n.Children
	}
	if enc.Style != "" && enc.Media == "" && len(items) > 0 && !isFile(&items[0]) {
		w := writer{escape: escapeNothing, unescapedNames: true}
		w.writePair = func(name, value string) {
			m.parts = append(m.parts, part{header: formatPartHeader(formatDisposition(name), "", enc), text: value})
		}
		w.writeProperty(n.Name, n, enc)
		return w.err
	}
	for i := range items {
		if err := m.addPart(n.Name, &items[i], enc); err != nil {
			return err
		}
	}
	return nil
}

func (m *Multipart) addPart(name string, n *codec.Node, enc plan.Encoding) (err error) {
	text, media := n.Text, FindConcreteMediaType(enc.Media)
	switch {
	case n.Kind == codec.Null:
		return nil
	case n.Kind == codec.File:
		media = cmp.Or(n.File.ContentType, media, "application/octet-stream")
		if !IsValidHeaderValue(media) {
			return codec.NewError("has a ContentType that is not a valid header value")
		}
		m.parts = append(m.parts, part{header: formatPartHeader(multipart.FileContentDisposition(name, cmp.Or(n.File.Name, name)), media, enc), file: n.File.Content})
		return nil
	case n.IsComposite() && strings.Contains(media, "xml"):
		var data []byte
		data, err = codec.EncodeXML(n, plan.XML{Name: name})
		text = string(data)
	case n.IsComposite() || IsJSON(media):
		media = cmp.Or(media, "application/json")
		text, err = n.FormatJSON()
	}
	m.parts = append(m.parts, part{header: formatPartHeader(formatDisposition(name), media, enc), text: text})
	return err
}

// FindConcreteMediaType returns the first media type in the comma-separated list that is not a wildcard, or "".
func FindConcreteMediaType(list string) string {
	for media := range strings.SplitSeq(list, ",") {
		if _, _, err := mime.ParseMediaType(media); err == nil && !strings.Contains(media, "*") {
			return strings.TrimSpace(media)
		}
	}
	return ""
}

var (
	quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	lineEscaper  = strings.NewReplacer("\r", "%0D", "\n", "%0A")
)

func formatDisposition(name string) string {
	return `form-data; name="` + quoteEscaper.Replace(name) + `"`
}

func formatPartHeader(disposition, media string, enc plan.Encoding) string {
	if media != "" {
		media = "Content-Type: " + media + "\r\n"
	}
	return "Content-Disposition: " + lineEscaper.Replace(disposition) + "\r\n" + media + enc.PartHeaders + "\r\n"
}

// GetFileReaders returns pointers to the parts' file readers, so that the caller can replace them.
func (m *Multipart) GetFileReaders() []*io.Reader {
	var files []*io.Reader
	for i := range m.parts {
		if m.parts[i].file != nil {
			files = append(files, &m.parts[i].file)
		}
	}
	return files
}

// OpenBody returns the body and its length, which is -1 if the size of any file is unknown.
// Each file is read lazily, as the body is read.
func (m *Multipart) OpenBody() (body io.Reader, length int64) {
	var readers []io.Reader
	var text []byte
	isLengthKnown := true
	for _, p := range m.parts {
		text = slices.Grow(text, len(p.header)+len(p.text)+4*len(m.Boundary))
		for _, segment := range [...]string{"--", m.Boundary, "\r\n", p.header, p.text} {
			text = append(text, segment...)
		}
		if p.file != nil {
			size := GetRemainingSize(p.file)
			isLengthKnown, length = isLengthKnown && size >= 0, length+int64(len(text))+size
			readers, text = append(readers, bytes.NewReader(text), &boundaryCheckReader{file: p.file, boundary: []byte(m.Boundary)}), nil
		}
		text = append(text, "\r\n"...)
	}
	text = append(text, "--"+m.Boundary+"--\r\n"...)
	if length += int64(len(text)); !isLengthKnown {
		length = -1
	}
	return io.MultiReader(append(readers, bytes.NewReader(text))...), length
}

// GetRemainingSize returns the number of unread bytes in r, or -1 if that is unknown.
func GetRemainingSize(r io.Reader) int64 {
	seeker, ok := r.(io.Seeker)
	if !ok {
		return -1
	}
	offset, err := seeker.Seek(0, io.SeekCurrent)
	if err != nil {
		return -1
	}
	end, endErr := seeker.Seek(0, io.SeekEnd)
	if _, err := seeker.Seek(offset, io.SeekStart); err != nil || endErr != nil {
		return -1
	}
	if _, isFile := r.(fs.File); isFile && end == 0 {
		return -1 // a special file may have content and a size of 0
	}
	return max(end-offset, 0)
}

var errBoundaryInFile = errors.New("a file contains the multipart boundary, so the provider would parse it as several parts")

// boundaryCheckReader returns errBoundaryInFile before it yields a complete boundary.
type boundaryCheckReader struct {
	file     io.Reader
	boundary []byte
	tail     []byte // the last bytes read, fewer than len(boundary)
}

func (g *boundaryCheckReader) Read(p []byte) (int, error) {
	n, err := g.file.Read(p)
	overlap := len(g.boundary) - 1
	g.tail = append(g.tail, p[:min(n, overlap)]...)
	if bytes.Contains(g.tail, g.boundary) || bytes.Contains(p[:n], g.boundary) {
		return 0, errBoundaryInFile
	}
	last := g.tail
	if n > overlap {
		last = p[:n]
	}
	g.tail = append(g.tail[:0], last[max(len(last)-overlap, 0):]...)
	return n, err
}
