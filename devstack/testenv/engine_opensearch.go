//go:build !elasticsearch

package testenv

import "github.com/refract/refract/devstack"

// Engine is Elasticsearch if the tests were built with the tag "elasticsearch".
const Engine = devstack.OpenSearch
