# mlbank for instructors on macOS or Windows. Mount the course at /course, and nothing else: Landlock's rules have
# no effect on Docker Desktop's shared folders, so Python and /tmp must stay on the container's own file system.
ARG BASE=docker.io/library/python:3.13-slim
FROM ${BASE}

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

# Student code can read nothing in /src. pip compiles what it installs, but the base image has no bytecode for the
# standard library.
COPY . /src
RUN cd /src \
    && pip install --no-cache-dir --constraint constraints.txt . scipy scikit-learn pandas \
    && python -m compileall -q -x 'site-packages|/tests?/' "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

# One home for every uid. matplotlib uses its font cache only if it can write to that folder.
ENV HOME=/home/mlbank
RUN mkdir -p "$HOME" \
    && python -c "import matplotlib.pyplot" \
    && chmod -R a+rwX "$HOME"

# A uid given with --user has no name here. `-e USER` passes the host's.
ENV USER=instructor
WORKDIR /course
ENTRYPOINT ["mlbank"]
