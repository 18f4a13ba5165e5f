package server

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/fault"
)

func TestAClientThatHangsUpIsNoInternalError(t *testing.T) {
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	require.Equal(t, fault.CodeUnavailable, classify(gone, gone.Err()).Code)
	require.Equal(t, fault.CodeInternal, classify(t.Context(), context.Canceled).Code, "nobody has left")
}
