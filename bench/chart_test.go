package bench

import (
	"fmt"
)

// chart draws the CPU of a page on each side, with PostgreSQL's share of it.
func chart(all []comparison) []byte {
	const left, width, top, step = 260, 380, 56, 56
	var most float64
	for _, c := range all {
		most = max(most, c.ours.cpu.median(), c.peer.cpu.median())
	}
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 %d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
<text x="10" y="22" font-weight="bold">CPU for a feed page of 20, in µs</text>
<text x="10" y="40" fill="#555">The darker part is PostgreSQL's.</text>
`, top+step*len(all))
	for i, c := range all {
		svg = fmt.Appendf(svg, "<text x=\"10\" y=\"%d\">%s</text>\n", top+step*i+25, c.name)
		for j, bar := range []struct {
			*cost
			name, light, dark string
		}{{c.ours, "Refract", "#8fc1e8", "#1f6fb2"}, {c.peer, "peer", "#cccccc", "#777777"}} {
			y, total := top+step*i+22*j, bar.cpu.median()
			svg = fmt.Appendf(svg, `<text x="%[1]d" y="%[2]d" text-anchor="end" dx="-6" dy="14" fill="#555">%[3]s</text>
<rect x="%[1]d" y="%[2]d" height="19" width="%.0[4]f" fill="%[5]s"/><rect x="%[1]d" y="%[2]d" height="19" width="%.0[6]f" fill="%[7]s"/>
<text x="%[1]d" y="%[2]d" dx="%.0[8]f" dy="14">%.0[9]f</text>
`, left, y, bar.name, total/most*width, bar.light, bar.cpuOf["postgres"].median()/most*width, bar.dark, total/most*width+6, total)
		}
	}
	return append(svg, "</svg>\n"...)
}
