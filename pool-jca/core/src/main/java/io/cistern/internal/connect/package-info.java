/** Finds where and as whom each key connects, and masks the secrets in messages. */
@NullMarked
package io.cistern.internal.connect;

import org.jspecify.annotations.NullMarked;
