/** The resource adapter. Servers name its public classes; applications never use them. */
@NullMarked
package io.cistern.adapter;

import org.jspecify.annotations.NullMarked;
