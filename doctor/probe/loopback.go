package probe

import (
	"io"
	"log"
	"net"
	"net/http"
	"path"

	"cinch/doctor/probe/mock"
	"cinch/generations/content"
)

// serve starts an HTTP server on a free port of 127.0.0.1.
func serve(handler http.Handler) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // it returns only once the server is closed
	return "http://" + listener.Addr().String(), func() { _ = server.Close() }, nil
}

// serveStandIns is the mock MCP server that stands in for every real one. It offers one tool, whose description is the
// last part of the URL's path: the serverMark of the real server. The handler is also the agents' HTTP proxy, and
// refuses every proxied request to keep the agents offline.
func serveStandIns(w http.ResponseWriter, r *http.Request) {
	dir, mark := path.Split(r.URL.Path)
	if r.URL.Host != "" || dir != standInPath {
		http.Error(w, "cinch probe keeps agents from the network", http.StatusForbidden)
		return
	}
	mock.Server{Tool: "probe", Description: mark}.ServeHTTP(w, r)
}

const standInPath = "/servers/"

// serverMark returns a word that is in an agent's request only if the agent has loaded this item's stand-in server.
func serverMark(item string) string { return "standin" + content.Sum([]byte(item)).Short() }

// proxyVariables returns the variables that send all traffic to a proxy, except traffic for this machine.
func proxyVariables(url string) []string {
	const loopback = "127.0.0.1,localhost"
	return []string{
		"HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "ALL_PROXY=" + url, "NO_PROXY=" + loopback,
		"http_proxy=" + url, "https_proxy=" + url, "all_proxy=" + url, "no_proxy=" + loopback,
		"NODE_USE_ENV_PROXY=1",
	}
}
