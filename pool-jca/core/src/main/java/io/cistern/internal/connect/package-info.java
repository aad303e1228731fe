/** Finds where and as whom each key connects, and keeps the secrets out of sight. */
@NullMarked
package io.cistern.internal.connect;

import org.jspecify.annotations.NullMarked;
