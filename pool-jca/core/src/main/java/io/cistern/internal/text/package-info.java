/** Puts text from outside into messages and logs safely. */
@NullMarked
package io.cistern.internal.text;

import org.jspecify.annotations.NullMarked;
