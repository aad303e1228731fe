/** Annotation processors that write Cistern's repetitive classes at build time. */
@NullMarked
package io.cistern.codegen;

import org.jspecify.annotations.NullMarked;
