// Package telemetry holds metrics, traces and logs.
// None of them may hold a token or users' text.
package telemetry

import (
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const namespace = "refract"

// Counter declares a metric. Each label must have few values: never an id, and never users' text.
func Counter(name, help string, labels ...string) *prometheus.CounterVec {
	return Zeroed(promauto.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, labels), make([][]string, len(labels))...)
}

// Gauge declares a gauge, under Counter's rules for labels.
func Gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return promauto.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, labels)
}

// Histogram declares a duration in seconds, under Counter's rules for labels.
func Histogram(name, help string, labels ...string) *prometheus.HistogramVec {
	buckets := []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}
	return promauto.NewHistogramVec(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}, labels)
}

// Zeroed creates a series at zero for every combination of the values, given as one list for each label.
// Without it a series would first appear at 1, and increase() would miss that first time.
func Zeroed[V interface{ WithLabelValues(...string) M }, M any](metric V, values ...[]string) V {
	var start func(chosen []string)
	start = func(chosen []string) {
		if len(chosen) == len(values) {
			metric.WithLabelValues(chosen...)
			return
		}
		for _, value := range values[len(chosen)] {
			start(append(slices.Clip(chosen), value))
		}
	}
	start(nil)
	return metric
}

// Values lists a label's values for Zeroed.
func Values[S ~string](values ...S) []string {
	return xslices.Map(values, func(value S) string { return string(value) })
}
