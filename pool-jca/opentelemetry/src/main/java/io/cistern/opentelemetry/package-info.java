/** A pool's metrics for OpenTelemetry. */
@NullMarked
package io.cistern.opentelemetry;

import org.jspecify.annotations.NullMarked;
