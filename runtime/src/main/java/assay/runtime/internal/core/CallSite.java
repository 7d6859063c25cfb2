package assay.runtime.internal.core;

import assay.runtime.internal.link.Places;
import assay.runtime.internal.link.Request;
import assay.runtime.internal.order.Cause;
import java.util.List;

/** A call of a program's, as a cause of work. */
public record CallSite(String name, Request request, Places places, boolean seemsSynchronous)
    implements Cause {

  public CallSite named(String kernel) {
    return new CallSite(kernel, request, places, seemsSynchronous);
  }

  public CallSite seemingSynchronous() {
    return new CallSite(name, request, places, true);
  }

  @Override
  public String place() {
    return places.of(request, name);
  }

  @Override
  public Object identity() {
    return List.of(name, places.caller(request));
  }
}
