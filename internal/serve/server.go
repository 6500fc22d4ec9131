// Package serve answers HTTP requests with a model, and holds a page to use it from.
package serve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/heed-np/heed"
)

// Options say who may use a server. The zero value answers only requests that are addressed to loopback.
type Options struct {
	// Token, if set, must come with every request for the model or the metrics.
	Token string
	// Hosts lists names besides loopback's that the Host header may hold. AnyHost allows all.
	Hosts   []string
	AnyHost bool
	// Threads is how many one request may use; 0 stands for all cores.
	Threads int
	// Seed is that of requests which give none.
	Seed uint64
	// Log gets a record for each request; nil discards them.
	Log *slog.Logger
}

// A Server is an [http.Handler] for one model.
type Server struct {
	Options
	model   *heed.Model
	columns heed.Columns
	routes  map[string]route
	token   [sha256.Size]byte
	origins http.CrossOriginProtection
	gate    *gate
	metrics *metrics
}

type handler = func(http.ResponseWriter, *http.Request) error

type route struct {
	method string
	// public routes tell nothing of the model, and need no token.
	public bool
	serve  handler
}

//go:embed page openapi.json
var files embed.FS

// New returns a server for a model.
func New(m *heed.Model, o Options) (*Server, error) {
	description, err := json.Marshal(m.Describe())
	if err != nil {
		return nil, err
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	s := &Server{Options: o, model: m, columns: m.Describe().Columns, token: sha256.Sum256([]byte(o.Token))}
	// Twice the threads, so that a few long requests do not hold up all the short ones.
	s.gate = newGate(max(2*cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), 4), maxWaiting)
	s.metrics = newMetrics(s.gate)
	s.routes = map[string]route{
		"/v1/predict":   {http.MethodPost, false, post(s, (*predictRequest).answer)},
		"/v1/sample":    {http.MethodPost, false, post(s, (*sampleRequest).answer)},
		"/v1/when":      {http.MethodPost, false, post(s, (*whenRequest).answer)},
		"/v1/explain":   {http.MethodPost, false, post(s, (*explainRequest).answer)},
		"/v1/suggest":   {http.MethodPost, false, post(s, (*suggestRequest).answer)},
		"/v1/read":      {http.MethodPost, false, s.gated(jsonType, s.readFile)},
		"/v1/write":     {http.MethodPost, false, s.gated("application/octet-stream", writeFile)},
		"/v1/model":     {http.MethodGet, false, constant(jsonType, description)},
		"/metrics":      {http.MethodGet, false, s.metrics.serve},
		"/healthz":      {http.MethodGet, true, constant(jsonType, []byte(`{"status":"ok"}`+"\n"))},
		"/openapi.json": {http.MethodGet, true, file(jsonType, "openapi.json")},
		"/":             {http.MethodGet, true, file("text/html; charset=utf-8", "page/index.html")},
	}
	for pattern, contentType := range map[string]string{"page/*.css": "text/css", "page/*.js": "text/javascript"} {
		names, _ := fs.Glob(files, pattern) // which is well formed
		for _, name := range names {
			s.routes[strings.TrimPrefix(name, "page")] = route{http.MethodGet, true, file(contentType+"; charset=utf-8", name)}
		}
	}
	return s, nil
}

const (
	jsonType = "application/json"
	policy   = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

func constant(contentType string, body []byte) handler {
	return func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-cache")
		write(w, http.StatusOK, contentType, body)
		return nil
	}
}

func file(contentType, name string) handler {
	body, _ := files.ReadFile(name) // embedded
	return constant(contentType, body)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start, path, status := time.Now(), r.URL.Path, http.StatusOK
	w.Header().Set("X-Content-Type-Options", "nosniff")
	route, known := s.routes[path]
	if !known {
		path = "other" // a caller's own paths would make labels without end
	}
	err := s.admit(w, r, route)
	if err == nil {
		err = route.serve(w, r)
	}
	level := slog.LevelInfo
	if err != nil {
		status, level = writeProblem(w, err), slog.LevelWarn
	}
	took := time.Since(start)
	s.metrics.observe(path, status, took)
	// The problem's detail may quote the caller's data, which stays out of the log.
	s.Log.LogAttrs(r.Context(), level, "request", slog.String("route", path), slog.Int("status", status),
		slog.Float64("ms", float64(took.Microseconds())/1000), slog.String("client", r.RemoteAddr))
}

// admit reports why a request may not have its route, which is zero if there is none.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, route route) error {
	switch {
	case !s.allowsHost(r.Host):
		return problemf(http.StatusForbidden, "this server answers only to localhost; to add a name, start it with --allow-host")
	case route.serve == nil:
		return problemf(http.StatusNotFound, "there is no such path; /openapi.json lists them")
	case r.Method != route.method && (r.Method != http.MethodHead || route.method != http.MethodGet):
		w.Header().Set("Allow", strings.Replace(route.method, "GET", "GET, HEAD", 1))
		return problemf(http.StatusMethodNotAllowed, "use %s", route.method)
	case s.origins.Check(r) != nil:
		return problemf(http.StatusForbidden, "pages of other sites may not call this server")
	case !route.public && s.Token != "" && !s.hasToken(r):
		w.Header().Set("WWW-Authenticate", `Bearer realm="heed"`)
		return problemf(http.StatusUnauthorized, "send the server's token, as Authorization: Bearer TOKEN")
	}
	return nil
}

// allowsHost keeps out pages whose own name has been made to resolve to loopback.
func (s *Server) allowsHost(header string) bool {
	host := (&url.URL{Host: header}).Hostname()
	return s.AnyHost || IsLoopback(host) || slices.ContainsFunc(s.Hosts, func(h string) bool { return strings.EqualFold(h, host) })
}

// IsLoopback reports whether a host, with no port, names this machine alone.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func (s *Server) hasToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(given[:], s.token[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// Serve answers on l until ctx is cancelled, and then lets the requests in hand finish.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	const longest = readTime + waitTime + workTime + writeTime
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: headerTime,
		ReadTimeout:       readTime,
		WriteTimeout:      longest,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelError),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.Log.Info("shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), longest)
	defer cancel()
	return errors.Join(server.Shutdown(grace), server.Close())
}
