/** The commands for models and cases: verify, inspect, run, judge and golden. */
@NullMarked
package assay.cli.models;

import org.jspecify.annotations.NullMarked;
