package server

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the networks whose X-Forwarded-For is trusted.
type Proxies []netip.Prefix

// UnmarshalText reads addresses and CIDR ranges, separated by commas.
func (p *Proxies) UnmarshalText(list []byte) error {
	for entry := range strings.FieldsFuncSeq(string(list), isSeparator) {
		network, err := netip.ParsePrefix(entry)
		if address := parseAddress(entry); address.IsValid() {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return errors.New("each entry must be an address or a CIDR range")
		}
		*p = append(*p, network)
	}
	return nil
}

func isSeparator(r rune) bool { return r == ',' || r == ' ' }

// origin is the nearest sender that is not a trusted proxy. Earlier entries of the header could be
// forged by it. An IPv6 client can use a whole /64, so that counts as one address.
func (p Proxies) origin(r *http.Request) netip.Prefix {
	sender := parseAddress(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.FieldsFunc(strings.Join(r.Header.Values("X-Forwarded-For"), ","), isSeparator)) {
		earlier := parseAddress(hop)
		if !earlier.IsValid() || !slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(sender) }) {
			break
		}
		sender = earlier
	}
	network, _ := sender.Prefix(min(sender.BitLen(), 64))
	return network
}

// parseAddress allows a port, which some proxies add.
func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
