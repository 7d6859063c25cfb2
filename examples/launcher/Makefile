test:
	nvcc -o test.out test.cu
	./test.out

.PHONY: test
